"""The WebSocket to the relay: commands out, numbered events in."""

import logging
import socket
import threading
import time
from contextlib import ExitStack, suppress
from typing import Literal

import msgspec
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from hmbridge.errors import LabFault, UsageError
from hmbridge.protocol.events import Event, Kind
from hmbridge.text import excerpt

Op = Literal["declare", "connect", "send", "auth", "disconnect", "ping", "watch", "quit"]

MAX_PAYLOAD_BYTES = 1_000_000
_FITS_SOCKET_BUFFER = 32_768
_KINDS = {kind.value: kind for kind in Kind}

# websockets logs the upgrade request, token and all, and pytest would keep that log.
_UNHEARD = logging.Logger("hmbridge.link", logging.CRITICAL + 1)


class LinkLost(LabFault):
    """The link closed, or what came over it cannot be trusted."""


class Hello(msgspec.Struct):
    link: int
    mode: str
    pid: int
    xiaoyi: list[str] = []


class Pong(msgspec.Struct):
    phone_ns: int


class Refusal(msgspec.Struct):
    """A command that the relay could not carry out."""

    code: int
    message: str
    agent: str = ""


Message = Event | Hello | Pong | Refusal


class _Header(msgspec.Struct, gc=False):
    kind: str
    seq: int
    phone_ns: int
    agent: str = ""
    watched: bool = False


_decode_header = msgspec.json.Decoder(_Header).decode


def decode(text: str, last_seq: int) -> Message:
    """One message from the relay, which must follow the event numbered `last_seq` with none missing."""
    head, _, payload = text.partition("\n")
    try:
        header = _decode_header(head)
        kind = _KINDS.get(header.kind)
        if header.seq != last_seq + (kind is not None):
            raise LinkLost(f"the link lost events after number {last_seq}")
        if kind is not None:
            now = time.perf_counter_ns()
            return Event(kind, header.agent, payload, header.seq, header.phone_ns, now, header.watched)
        if header.kind == "pong":
            return Pong(header.phone_ns)
        if header.kind == "error":
            return msgspec.structs.replace(msgspec.json.decode(payload, type=Refusal), agent=header.agent)
        if header.kind == "hello":
            return msgspec.json.decode(payload, type=Hello)
    except (ValueError, RecursionError):
        pass
    raise LinkLost(f"the relay sent something that is no link message: {excerpt(head)}")


class Link:
    def __init__(self, host: str, port: int, token: str, timeout: float) -> None:
        self._timeout = timeout
        self._seq = 0
        with ExitStack() as stack:
            try:
                self._socket = stack.enter_context(socket.create_connection((host, port), timeout))
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._websocket = stack.enter_context(
                    connect(
                        "ws://127.0.0.1/",
                        sock=self._socket,
                        additional_headers={"Authorization": f"Bearer {token}"},
                        proxy=None,
                        compression=None,
                        open_timeout=timeout,
                        ping_interval=10,  # tells the relay that we are here; our own pings judge the relay
                        ping_timeout=None,
                        close_timeout=0.2,
                        max_size=2 * MAX_PAYLOAD_BYTES,
                        max_queue=256,
                        logger=_UNHEARD,
                    )
                )
            except (OSError, WebSocketException) as error:
                raise LinkLost(f"the relay did not answer through the forward ({error})") from None
            hello = self.receive(timeout)
            if not isinstance(hello, Hello):
                raise LinkLost("the relay sent no hello")
            self.hello = hello
            self._open = stack.pop_all()

    def send(self, op: Op, agent: str = "", payload: str = "") -> None:
        body = payload.encode(errors="replace")
        if len(body) > MAX_PAYLOAD_BYTES:
            raise UsageError(f"A request of {len(body):,} bytes is far over what a phone carries. Keep to 200,000.")
        message = b"%b\n%b" % (msgspec.json.encode({"op": op, "agent": agent}), body)
        try:
            if len(message) < _FITS_SOCKET_BUFFER:
                self._websocket.send(message, text=True)
            else:
                self._send_with_deadline(message)
        except (OSError, WebSocketException):
            raise LinkLost("the link to the relay closed") from None

    def _send_with_deadline(self, message: bytes) -> None:
        watchdog = threading.Timer(self._timeout, self._cut)
        watchdog.start()
        try:
            self._websocket.send(message, text=True)
        finally:
            watchdog.cancel()

    def receive(self, timeout: float) -> Message | None:
        """The next message, or None if there is none in time."""
        try:
            data = self._websocket.recv(timeout, decode=False)
        except TimeoutError:
            return None
        except (OSError, WebSocketException):
            raise LinkLost("the link to the relay closed") from None
        message = decode(data.decode(errors="replace"), self._seq)  # an agent can cut an emoji in half
        if type(message) is Event:
            self._seq += 1
        return message

    def _cut(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._open.close()
