"""The device object. Each method hands over to the module that does the job."""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from hdc_wrappers import apps, connection, crashes, description, forwarding, installer, logs, screen, shell, transfer
from hdc_wrappers.apps import Process
from hdc_wrappers.crashes import CrashLog
from hdc_wrappers.description import Description
from hdc_wrappers.logs import LogRecord, LogStream
from hdc_wrappers.server import DEFAULT_TIMEOUT
from hdc_wrappers.shell import Command, ShellResult, Stream
from hdc_wrappers.transfer import TRANSFER_TIMEOUT

if TYPE_CHECKING:
    from hdc_wrappers.client import Hdc

LocalPath = str | PathLike[str]


@dataclass(unsafe_hash=True)
class Device:
    """One phone. It holds no connection, so it outlives a reboot and may be shared between threads."""

    hdc: Hdc
    serial: str

    def wait(self, timeout: float = DEFAULT_TIMEOUT) -> None:
        """Wait until the phone runs a command. At the deadline, the error says why it does not."""
        connection.wait(self, timeout)

    def reconnect(self, timeout: float = DEFAULT_TIMEOUT) -> None:
        """Like `wait`, but a wireless phone is dialled again, and its session is dropped first if it is stuck."""
        connection.reconnect(self, timeout)

    def reboot(self, timeout: float = 180) -> None:
        """Restart the phone and wait until it has booted."""
        connection.reboot(self, timeout)

    def describe(self) -> Description:
        return description.describe(self)

    def now(self) -> float:
        """The phone's wall clock, in epoch seconds."""
        return description.now(self)

    def shell(self, command: Command, timeout: float = DEFAULT_TIMEOUT) -> ShellResult:
        """Run a shell script (a string) or a program with exactly these arguments (a list)."""
        return shell.run(self, command, timeout)

    def stream(self, command: Command, timeout: float = DEFAULT_TIMEOUT) -> Stream:
        """Start a command, within `timeout`, and read its lines as they come."""
        return Stream(self, command, timeout)

    def push(self, local: LocalPath, remote: str, timeout: float = TRANSFER_TIMEOUT) -> None:
        """Send a file or folder. If `remote` is a folder, it lands inside."""
        transfer.push(self, Path(local), remote, timeout)

    def pull(self, remote: str, local: LocalPath, timeout: float = TRANSFER_TIMEOUT) -> Path:
        """Fetch a file or folder, whole or not at all, and return where it is. If `local` is a folder, inside it."""
        return transfer.pull(self, remote, Path(local), timeout)

    def install(self, *paths: LocalPath, reinstall: bool = False, timeout: float = TRANSFER_TIMEOUT) -> bool:
        """Install packages, each app's as one transaction. False if the same bytes were there already.

        `reinstall` removes the app and its data first. Nothing else ever does.
        """
        return installer.install(self, [Path(path) for path in paths], reinstall, timeout)

    def uninstall(self, bundle: str, timeout: float = 120) -> None:
        installer.uninstall(self, bundle, timeout)

    def start(
        self, bundle: str, ability: str, *, module: str | None = None, parameters: Mapping[str, str] = {}
    ) -> None:
        apps.start(self, bundle, ability, module, parameters)

    def stop(self, bundle: str) -> None:
        """End the app's processes, if it has any."""
        apps.stop(self, bundle)

    def test(self, bundle: str, module: str, runner: str, *, parameters: Mapping[str, str] = {}) -> Stream:
        """Start a test runner with `aa test`. If aa refuses, `readline` raises AppError."""
        return apps.AppTestStream(self, bundle, module, runner, parameters)

    def processes(self, bundle: str) -> list[Process]:
        """The app's live processes, its extensions' included. Empty if it is not running."""
        return apps.processes(self, bundle)

    def forward(self, device_port: int) -> AbstractContextManager[int]:
        """A free port at `hdc.host` that leads to the phone's port. It opens whether or not anything listens there."""
        return forwarding.forward(self, device_port)

    def reverse(self, host_port: int) -> AbstractContextManager[int]:
        """A free port on the phone's loopback that leads to this port on the hdc server's host."""
        return forwarding.reverse(self, host_port)

    def remove_forward(self, local_port: int, device_port: int) -> bool:
        """Remove a forward that a killed program left, only if it is this phone's. False if it was not there."""
        return forwarding.remove_forward(self, local_port, device_port)

    def logs(
        self,
        *,
        since: float | None = None,
        until: float | None = None,
        pids: Collection[int] = (),
        tags: Collection[str] = (),
    ) -> list[LogRecord]:
        """What is in hilog's buffer. Times are the phone's: see `now`."""
        return logs.read_logs(self, since, until, pids, tags)

    def follow_logs(self, *, tags: Collection[str] = ()) -> LogStream:
        return LogStream(self, tags)

    def crash_logs(self, bundle: str, *, since: float = 0) -> list[CrashLog]:
        """The app's crash and freeze reports from that time on the phone's clock, oldest first."""
        return crashes.crash_logs(self, bundle, since)

    def screenshot(self, path: LocalPath) -> Path:
        """Save the screen as a JPEG."""
        return screen.screenshot(self, Path(path))

    def wake(self) -> None:
        """Turn the screen on. Nothing can unlock a phone that has a passcode."""
        screen.wake(self)

    def keep_awake(self) -> AbstractContextManager[None]:
        """Turn the screen on and keep it on, then put its time-out back."""
        return screen.keep_awake(self)

    def restore_screen_timeout(self) -> None:
        """Undo a `keep_awake` that a killed program left."""
        screen.restore_timeout(self)
