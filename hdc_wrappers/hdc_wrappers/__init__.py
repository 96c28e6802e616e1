"""HarmonyOS phones from Python, through the hdc server's socket. Start with `Hdc().device()`."""

from hdc_wrappers.apps import Process
from hdc_wrappers.client import Hdc
from hdc_wrappers.crashes import CrashLog
from hdc_wrappers.description import Description
from hdc_wrappers.device import Device
from hdc_wrappers.errors import (
    AppError,
    BadArgument,
    CommandFailed,
    DeviceLost,
    DeviceUnavailable,
    HdcError,
    HdcNotFound,
    HdcTimeout,
    InstallError,
    NoDevice,
    PackageError,
    ServerError,
)
from hdc_wrappers.logs import LogRecord, LogStream, parse_log_line
from hdc_wrappers.program import find_program
from hdc_wrappers.replies import Target
from hdc_wrappers.shell import ShellResult, Stream
lazy from hdc_wrappers.console import Console
lazy from hdc_wrappers.packages import Module, Package, read_package

__all__ = [
    "AppError",
    "BadArgument",
    "CommandFailed",
    "Console",
    "CrashLog",
    "Description",
    "Device",
    "DeviceLost",
    "DeviceUnavailable",
    "Hdc",
    "HdcError",
    "HdcNotFound",
    "HdcTimeout",
    "InstallError",
    "LogRecord",
    "LogStream",
    "Module",
    "NoDevice",
    "Package",
    "PackageError",
    "Process",
    "ServerError",
    "ShellResult",
    "Stream",
    "Target",
    "find_program",
    "parse_log_line",
    "read_package",
]
