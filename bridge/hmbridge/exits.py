"""From a failure to an exit status."""

from hmbridge.errors import HmbridgeError, LabFault, UsageError
lazy from hdc_wrappers import BadArgument, HdcError, PackageError


def exit_status_of(error: BaseException) -> int | None:
    """The exit status of a failure that is explained to the user. None for any other, which is a bug."""
    if isinstance(error, HmbridgeError):
        return error.exit_status
    if isinstance(error, HdcError):
        return (UsageError if isinstance(error, PackageError | BadArgument) else LabFault).exit_status
    return None
