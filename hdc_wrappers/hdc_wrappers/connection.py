"""Getting a phone to take commands: connecting, waiting, rebooting."""

import re
import socket
import time
from collections.abc import Callable

from hdc_wrappers.channel import Deadline
from hdc_wrappers.errors import BadArgument, DeviceLost, DeviceUnavailable, HdcError, HdcTimeout, ServerError
from hdc_wrappers.replies import failure, failure_text
from hdc_wrappers.server import check_port
lazy from hdc_wrappers.device import Device

_ADDRESS = re.compile(r"([\w.-]+):(\d{1,5})", re.ASCII)
_PROBE_TIMEOUT = 5.0
_POLL_INTERVAL = 0.1
# SELinux keeps the boot's id and the uptime from a shell that is not root, but a process may read when it started.
_BOOT = "cat /proc/sys/kernel/random/boot_id; cat /proc/self/stat; param get bootevent.boot.completed"
_STARTED = re.compile(r"\(cat\)(?: \S+){19} (\d{1,19}) ")  # in hundredths of a second since the boot


def connect(device: Device, timeout: float) -> None:
    deadline = Deadline(timeout)
    _dial(device, timeout)
    wait(device, deadline.remaining)  # "Connect OK" is said to a computer that the phone does not trust, too


def disconnect(device: Device) -> None:
    device.hdc.server.ask(f"tconn {device.serial} -remove")


def wait(device: Device, timeout: float) -> None:
    # The list says "Connected" of a frozen phone and `hdc wait` returns for an untrusted one: only a command tells.
    _retry(lambda seconds: device.shell("true", seconds), timeout)


def reconnect(device: Device, timeout: float) -> None:
    def attempt(seconds: float) -> None:
        try:
            _redial(device, seconds)
            device.shell("true", seconds)
        except HdcTimeout:
            if _is_wireless(device) and seconds >= _PROBE_TIMEOUT:
                disconnect(device)  # a stuck session stays "Connected" until it is dropped
            raise

    _retry(attempt, timeout)


def reboot(device: Device, timeout: float) -> None:
    deadline = Deadline(timeout)
    before = device.shell(_BOOT, timeout).text.split()[:1]
    reply = device.hdc.server.ask("target boot", device.serial, deadline.remaining)
    if failure_text(reply) is not None:
        raise failure(device.serial, "target boot", reply)

    def attempt(seconds: float) -> None:
        _redial(device, seconds)
        said = device.shell(_BOOT, seconds).text
        words, started = said.split(), _STARTED.search(said)
        young = started and int(started[1]) / 100 < deadline.seconds - deadline.remaining
        if (words[:1] == before and not young) or words[-1:] != ["true"]:
            raise HdcTimeout(f"{device.serial}: the phone had not restarted after {timeout:g} s. Check its screen.")

    _retry(attempt, deadline.remaining)


def _retry(attempt: Callable[[float], object], timeout: float) -> None:
    """Try until it works. At the deadline, raise the last reason: it holds the hint."""
    deadline = Deadline(timeout)
    reason: HdcError | None = None
    while reason is None or deadline.remaining:
        try:
            attempt(min(_PROBE_TIMEOUT, max(deadline.remaining, _POLL_INTERVAL)))
        except (DeviceUnavailable, DeviceLost, HdcTimeout, ServerError) as error:
            # A last try that the deadline cut short says less than the one before it.
            cut_short = isinstance(error, HdcTimeout) and not deadline.remaining
            reason = reason if reason and cut_short else error
            time.sleep(min(_POLL_INTERVAL, deadline.remaining))
        else:
            return
    raise reason


def _is_wireless(device: Device) -> bool:
    return _ADDRESS.fullmatch(device.serial) is not None


def _redial(device: Device, timeout: float) -> None:
    """The server finds a USB phone again by itself, but not a wireless one."""
    if _is_wireless(device):
        _dial(device, timeout)


def _dial(device: Device, timeout: float) -> None:
    reply = device.hdc.server.ask(f"tconn {device.serial}", timeout=timeout)
    if "Connect OK" in reply or "Target is connected" in reply:
        return
    # An older server reports a failure while the phone is still asking whether to trust it.
    if any(t.serial == device.serial and t.state == "Unauthorized" for t in device.hdc.targets()):
        return
    raise DeviceUnavailable(
        f"{device.serial}: cannot connect ({failure_text(reply) or 'no answer'}). Turn on Settings > System > "
        "Developer options > Wireless debugging, and use the address shown there: its port changes."
    )


def serial_of(address: str) -> str:
    """hdc takes IPv4 numbers only."""
    parts = _ADDRESS.fullmatch(address.strip())
    if not parts:
        raise BadArgument(f"{address!r} is not an address. Give HOST:PORT, such as 192.168.1.20:5555.")
    port = check_port(int(parts[2]))
    try:
        return f"{socket.gethostbyname(parts[1])}:{port}"
    except (OSError, UnicodeError) as error:
        raise DeviceUnavailable(f"{address}: the host name is not known. Give the phone's IPv4 address.") from error
