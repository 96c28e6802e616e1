"""The link to the relay: commands out, numbered events in."""

import time
from collections.abc import Sized
from typing import Literal

import msgspec

from hmbridge.errors import LabFault, UsageError
from hmbridge.protocol.events import Event, Kind
from hmbridge.relay.websocket import WebSocket
from hmbridge.text import excerpt

Op = Literal["declare", "connect", "send", "auth", "disconnect", "ping", "watch"]

MAX_PAYLOAD_BYTES = 1_000_000
_CLOSED = "the link to the relay closed"
_KINDS = {kind.value: kind for kind in Kind}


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
    except ValueError, RecursionError:
        pass
    raise LinkLost(f"the relay sent something that is no link message: {excerpt(head)}")


class Link:
    def __init__(self, host: str, port: int, token: str, timeout: float) -> None:
        self._seq = 0
        try:
            self._websocket = WebSocket((host, port), token, timeout=timeout, max_size=2 * MAX_PAYLOAD_BYTES)
        except OSError as error:
            raise LinkLost(f"the relay did not answer through the forward ({error})") from None
        try:
            hello = self.receive(timeout)
            if not isinstance(hello, Hello):
                raise LinkLost("the relay sent no hello")
        except BaseException:
            self.close()
            raise
        self.hello = hello
        self.unread: Sized = self._websocket.unread  # what `receive` would return at once

    def send(self, op: Op, agent: str = "", payload: str = "") -> None:
        body = payload.encode(errors="replace")
        if len(body) > MAX_PAYLOAD_BYTES:
            raise UsageError(f"A request of {len(body):,} bytes is far over what a phone carries. Keep to 200,000.")
        try:
            self._websocket.send(b"%b\n%b" % (msgspec.json.encode({"op": op, "agent": agent}), body))
        except OSError:
            raise LinkLost(_CLOSED) from None

    def receive(self, timeout: float) -> Message | None:
        """The next message, or None if there is none in time."""
        try:
            data = self._websocket.receive(timeout)
        except OSError:
            raise LinkLost(_CLOSED) from None
        if data is None:
            return None
        message = decode(data.decode(errors="replace"), self._seq)  # an agent can cut an emoji in half
        if type(message) is Event:
            self._seq += 1
        return message

    def close(self) -> None:
        self._websocket.close()
