"""The client object: which phones there are."""

from collections.abc import Callable
from pathlib import Path

from hdc_wrappers import connection
from hdc_wrappers.device import Device
from hdc_wrappers.errors import DeviceUnavailable, NoDevice, ServerError
from hdc_wrappers.replies import Target, none_usable, parse_targets
from hdc_wrappers.server import DEFAULT_TIMEOUT, SERVER_TIMEOUT, Server


class Hdc:
    """A client of one hdc server, safe to share between threads.

    `port` defaults to OHOS_HDC_SERVER_PORT, then 8710. `program` is hdc or its folder. `trace` gets a line per command.
    A server on this computer that is not running is started, unless `start_server` is False.
    """

    def __init__(
        self,
        host: str | None = None,
        port: int | None = None,
        *,
        program: Path | None = None,
        trace: Callable[[str], None] | None = None,
        start_server: bool = True,
    ) -> None:
        self.server = Server(host, port, program, trace, start_server)

    def __repr__(self) -> str:
        return f"Hdc({self.host!r}, {self.port})"

    @property
    def host(self) -> str:
        return self.server.host

    @property
    def port(self) -> int:
        return self.server.port

    def version(self, timeout: float = SERVER_TIMEOUT) -> str:
        """The server's version, such as "3.2.0f"."""
        reply = self.server.ask("version", timeout=timeout)
        if not reply.startswith("Ver: "):
            raise ServerError(f"The hdc server at {self.server} gave no version, but {reply[:200]!r}. Check the port.")
        return reply.removeprefix("Ver: ").strip()

    def targets(self, timeout: float = SERVER_TIMEOUT) -> list[Target]:
        """Every phone that the server knows, usable or not."""
        return parse_targets(self.server.ask("list targets -v", timeout=timeout))

    def usable(self) -> list[Device]:
        """The phones that take commands. If there is none, the error says why."""
        targets = self.targets()
        if devices := [Device(self, target.serial) for target in targets if target.usable]:
            return devices
        raise none_usable(targets)

    def device(self, serial: str | None = None) -> Device:
        """The usable phone with this serial, or the only usable one."""
        if serial is None:
            devices = self.usable()
            if len(devices) > 1:
                raise NoDevice(f"Several phones are attached. Name one of {', '.join(d.serial for d in devices)}.")
            return devices[0]
        targets = {target.serial: target for target in self.targets()}
        if serial not in targets:
            others = f"Name one of {', '.join(targets)}." if targets else none_usable([])
            raise DeviceUnavailable(f"{serial}: the hdc server knows no such phone. {others}")
        if not targets[serial].usable:
            raise none_usable([targets[serial]])
        return Device(self, serial)

    def connect(self, address: str, timeout: float = DEFAULT_TIMEOUT) -> Device:
        """Connect to a phone's wireless debugging at "HOST:PORT", and wait until it takes commands."""
        device = Device(self, connection.serial_of(address))
        connection.connect(device, timeout)
        return device

    def disconnect(self, address: str) -> None:
        """Drop a wireless phone from the server, for all of the server's clients."""
        connection.disconnect(Device(self, connection.serial_of(address)))
