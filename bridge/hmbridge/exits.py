"""From a failure to an exit status."""

from hmbridge.errors import HmbridgeError, LabFault, UsageError


def exit_status_of(error: BaseException) -> int | None:
    """The exit status of a failure that is explained to the user. None for any other, which is a bug."""
    from hdc_wrappers import BadArgument, HdcError, PackageError  # not needed until something has failed

    if isinstance(error, HmbridgeError):
        return error.exit_status
    if isinstance(error, HdcError):
        return (UsageError if isinstance(error, PackageError | BadArgument) else LabFault).exit_status
    return None
