"""One connection to the hdc server: a handshake, one command, and length-prefixed frames until the server closes."""

import socket
import time
from contextlib import suppress
from typing import Self

from hdc_wrappers.errors import BadArgument, HdcTimeout, ServerError

MAX_COMMAND_BYTES = 60_000  # older servers silently drop a command of more than 60 KiB
MAX_FRAME_BYTES = 16 << 20  # hdc's own are at most 511 KiB
MAX_REPLY_BYTES = 16 << 20
_LONGEST_WAIT = 2_000_000  # seconds; a socket time-out is 32 bits of milliseconds
_CTRL_C_S = 0.25  # on Windows, Ctrl-C takes effect only when a wait on a socket ends
_MAGIC = b"OHOS HDC"
_BANNER_BYTES = 12
_SERIAL_BYTES = 32


class Deadline:
    """One time limit shared by all the steps of a call."""

    def __init__(self, seconds: float) -> None:
        self.seconds = min(seconds, _LONGEST_WAIT)
        self._end = time.monotonic() + self.seconds

    def __str__(self) -> str:
        return f"{round(self.seconds, 1):g} s"

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())


class Channel:
    def __init__(self, connection: socket.socket, server: str, serial: str, label: str) -> None:
        self.serial = serial
        self.label = label  # the command as the caller knows it, for messages
        self._connection = connection
        self._server = server
        self._buffer = bytearray()
        self._greeted = False

    def start(self, command: str, deadline: Deadline) -> None:
        key, line = _encode(self.serial, _SERIAL_BYTES, "serial"), _encode(command, MAX_COMMAND_BYTES, "command")
        greeting = self.read(deadline)
        if greeting is None or not greeting.startswith(_MAGIC) or len(greeting) < _BANNER_BYTES:
            raise self._not_hdc()
        self._greeted = True
        answer = greeting[:_BANNER_BYTES] + key.ljust(_SERIAL_BYTES, b"\0")
        # A server that refuses the serial closes at once; its reason is still there to read.
        with suppress(OSError):
            self._connection.sendall(_frame(answer) + _frame(line + b"\0"))
            # The server holds each small write until the one before is acknowledged, and we have no more to send.
            if hasattr(socket, "TCP_QUICKACK"):
                self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def read(self, deadline: Deadline) -> bytes | None:
        """The next frame, or None once the connection has ended. A time-out loses nothing."""
        while (frame := self._take_frame()) is None:
            try:
                self._connection.settimeout(min(deadline.remaining, _CTRL_C_S))
                data = self._connection.recv(1 << 18)
            except TimeoutError, BlockingIOError:
                if deadline.remaining:
                    continue
                raise self.timeout(deadline) from None
            except OSError:
                return None  # hdc ends a reply with a reset as readily as with a close
            if not data:
                return None
            self._buffer += data
        return frame

    def speaks_within(self, seconds: float) -> bool:
        """Whether `read` has something to take, if only the end."""
        self._connection.settimeout(seconds)
        try:
            self._buffer += b"" if self._buffer else self._connection.recv(1 << 18)
        except OSError as error:
            return not isinstance(error, TimeoutError | BlockingIOError)
        return True

    def read_text(self, deadline: Deadline, until: str | None = None) -> str:
        """The server's messages, up to the end or to the frame that holds `until`."""
        reply = bytearray()
        while (frame := self.read(deadline)) is not None:
            reply += frame
            if until is not None and until.encode() in frame:
                break
            if len(reply) > MAX_REPLY_BYTES:
                raise self._not_hdc()
            if not deadline.remaining:
                raise self.timeout(deadline)
        return reply.decode(errors="replace")

    def timeout(self, deadline: Deadline) -> HdcTimeout:
        if self._greeted and self.serial:
            return HdcTimeout(
                f"{self.serial}: `{self.label}` did not finish in {deadline}. Allow it more time, or, "
                "if other commands hang too, unplug the phone and plug it in again."
            )
        return HdcTimeout(
            f"The hdc server at {self._server} did not answer `{self.label}` in {deadline}. "
            "If nobody else is using it, restart it with `hdc kill -r`."
        )

    def close(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)  # wakes a reader on another thread
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take_frame(self) -> bytes | None:
        if len(self._buffer) < 4:
            return None
        size = int.from_bytes(self._buffer[:4])
        if size > MAX_FRAME_BYTES:
            raise self._not_hdc()
        if len(self._buffer) < 4 + size:
            return None
        frame = bytes(self._buffer[4 : 4 + size])
        del self._buffer[: 4 + size]
        return frame

    def _not_hdc(self) -> ServerError:
        return ServerError(
            f"What listens at {self._server} does not answer as an hdc server. "
            "Check the port (OHOS_HDC_SERVER_PORT), or restart the server with `hdc kill -r`."
        )


def _frame(payload: bytes) -> bytes:
    return len(payload).to_bytes(4) + payload


def _encode(text: str, limit: int, what: str) -> bytes:
    try:
        data = text.encode(errors="surrogateescape")
    except UnicodeError as error:
        raise BadArgument(f"The {what} is not valid Unicode: {error}.") from error
    if b"\0" in data:
        raise BadArgument(f"hdc cannot carry a NUL character in a {what}. Remove it.")
    if len(data) > limit:
        raise BadArgument(f"The {what} {text[:40]!r} has {len(data):,} bytes, and hdc takes at most {limit:,}.")
    return data
