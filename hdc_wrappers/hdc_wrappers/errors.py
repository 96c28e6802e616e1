"""Every failure of this library. Each message says what happened, on which phone, and what to do next."""


class HdcError(Exception):
    """The base of all errors raised here."""


class BadArgument(HdcError, ValueError):
    """A value that hdc or the phone's tools cannot carry."""


class PackageError(HdcError):
    """A .hap, .hsp or .app file cannot be read or installed as given."""


class HdcNotFound(HdcError):
    """The hdc program is needed and is not installed where we looked."""


class ServerError(HdcError):
    """The hdc server cannot be reached, or does not speak hdc's protocol."""


class NoDevice(HdcError):
    """No phone is attached, or several are and none was named."""


class DeviceUnavailable(HdcError):
    """The phone is offline, unauthorized or unknown to the server."""


class DeviceLost(HdcError):
    """The reply stopped before its end: the phone or the server went away."""


class HdcTimeout(HdcError, TimeoutError):
    """The deadline passed."""


class CommandFailed(HdcError):
    """hdc or a tool on the phone refused."""


class ToolError(CommandFailed):
    """A refusal with the tool's own `code` (None if it gave none) and `text`."""

    def __init__(self, message: str, code: int | None = None, text: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.text = text


class InstallError(ToolError):
    """bm refused to install or uninstall."""


class AppError(ToolError):
    """aa refused to start, stop or test an app."""
