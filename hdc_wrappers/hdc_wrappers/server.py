"""The way to one hdc server: dialling it, starting it if need be, and sending it commands."""

import ipaddress
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hdc_wrappers import program as hdc_program
from hdc_wrappers.channel import Channel, Deadline
from hdc_wrappers.errors import BadArgument, HdcTimeout, ServerError

DEFAULT_PORT = 8710
DEFAULT_TIMEOUT = 30.0
SERVER_TIMEOUT = 10.0  # for what the server answers by itself
_START_TIMEOUT = 3.0  # how long after `hdc start` has returned the port may stay shut


class Server:
    def __init__(
        self,
        host: str | None,
        port: int | None,
        program: Path | None,
        trace: Callable[[str], None] | None,
        may_start: bool,
    ) -> None:
        self.host = "127.0.0.1" if host in (None, "", "localhost") else str(host)
        self.port = _port_from_environment() if port is None else check_port(port)
        self._program = program
        self._trace = trace
        self._may_start = may_start

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def is_local(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self.host).is_loopback
        return False

    def open(self, command: str, serial: str, deadline: Deadline, label: str | None = None) -> Channel:
        """Send a command. `serial` is empty for those that the server answers by itself."""
        label = label or command
        self._note(serial, label)
        channel = Channel(self._dial(deadline), str(self), serial, label if len(label) <= 120 else label[:120] + "…")
        try:
            channel.start(command, deadline)
        except BaseException:
            channel.close()
            raise
        return channel

    def ask(self, command: str, serial: str = "", timeout: float = SERVER_TIMEOUT, until: str | None = None) -> str:
        deadline = Deadline(timeout)
        with self.open(command, serial, deadline) as channel:
            return channel.read_text(deadline, until)

    def ask_through_program(self, arguments: list[str], serial: str, timeout: float) -> str:
        """Have the hdc program send a command, so that files are opened here and not on the server's host."""
        self._note(serial, " ".join(arguments))
        try:
            address = socket.gethostbyname(self.host)  # the program takes no host names
        except OSError as error:
            raise self._unreachable(error) from error
        options = ["-p", "-s", f"{address}:{self.port}", "-t", serial]  # without -p it starts a server here first
        return hdc_program.run_program(hdc_program.find_program(self._program), options + arguments, Deadline(timeout))

    def _note(self, serial: str, label: str) -> None:
        if self._trace:
            self._trace(f"{serial or 'server'}: {label}".replace("\n", "\\n"))

    def _dial(self, deadline: Deadline) -> socket.socket:
        return self._connect(deadline) or self._start(deadline)

    def _connect(self, deadline: Deadline) -> socket.socket | None:
        """None if a server on this computer is not running."""
        try:
            connection = socket.create_connection((self.host, self.port), max(deadline.remaining, 0.001))
        except TimeoutError:
            raise HdcTimeout(
                f"The hdc server at {self} was not reached in {deadline}. Check the address and firewall."
            ) from None
        except (OSError, UnicodeError) as error:
            if self._may_start and self.is_local and isinstance(error, ConnectionRefusedError):
                return None
            raise self._unreachable(error) from error
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def _start(self, deadline: Deadline) -> socket.socket:
        hdc_program.start_server(hdc_program.find_program(self._program), self.port, deadline)
        patience = Deadline(min(_START_TIMEOUT, deadline.remaining))
        while (connection := self._connect(deadline)) is None:
            if not patience.remaining:
                raise ServerError(
                    f"`hdc start` opened no server at {self}. hdc runs one server at a time, so one may be running "
                    f"on another port: set {hdc_program.PORT_VARIABLE} to that port, or end it with `hdc kill`."
                )
            time.sleep(0.05)
        return connection

    def _unreachable(self, error: Exception) -> ServerError:
        start = "hdc start" if self.is_local else f"hdc -s IP:{self.port} -e IP -m"
        return ServerError(
            f"Cannot reach the hdc server at {self}: {error}. Check the address, or run `{start}` there."
        )


def check_port(port: int) -> int:
    if not isinstance(port, int) or not 0 < port < 65536:
        raise BadArgument(f"{port!r} is not a port. Give a number from 1 to 65535.")
    return port


def _port_from_environment() -> int:
    value = os.environ.get(hdc_program.PORT_VARIABLE, "").strip()
    try:
        return check_port(int(value or DEFAULT_PORT))
    except ValueError:
        raise BadArgument(f"{hdc_program.PORT_VARIABLE} is {value!r}. Set it to a port from 1 to 65535.") from None
