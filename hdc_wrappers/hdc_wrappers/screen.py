"""The screen: taking its picture and keeping it on."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hdc_wrappers import transfer
from hdc_wrappers.errors import CommandFailed, HdcError
lazy from hdc_wrappers.device import Device

_A_DAY_MS = 86_400_000


def screenshot(device: Device, path: Path) -> Path:
    with transfer.scratch_file(device, ".jpeg") as picture:  # the tool insists on this folder and suffix
        _expect(device, f"snapshot_display -f {picture}", "success")
        return device.pull(picture, path)


def wake(device: Device) -> None:
    _expect(device, "power-shell wakeup", "WakeupDevice is called")


@contextmanager
def keep_awake(device: Device) -> Iterator[None]:
    try:
        wake(device)
        _expect(device, f"power-shell timeout -o {_A_DAY_MS}", "Override screen off time")
        yield
    except BaseException:
        with suppress(HdcError):  # the first error is the one to report
            restore_timeout(device)
        raise
    restore_timeout(device)


def restore_timeout(device: Device) -> None:
    # It says that it failed when there is nothing to put back, as after a reboot.
    _expect(device, "power-shell timeout -r", "Restore screen off time", may_fail=True)


def _expect(device: Device, command: str, success: str, *, may_fail: bool = False) -> None:
    said = device.shell(command).text
    # power-shell reports a failure by adding a word to its message of success.
    if not any(success in line and (may_fail or "failed" not in line) for line in said.splitlines()):
        raise CommandFailed(f"{device.serial}: `{command}` failed: {said.strip()[:500] or 'no output'}")
