"""A WebSocket client on the protocol core of `websockets`.

The library's own client reads on a second thread, which doubles the cost of a message, and its sends have no deadline.
"""

import logging
import selectors
import socket
import threading
import time
from collections import deque
from contextlib import suppress

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.uri import parse_uri

KEEPALIVE_S = 10  # the relay ends itself when it has heard nothing for a minute, even while a test sits in a debugger
_READ_BYTES = 1 << 18

# websockets logs the upgrade request, token and all, and pytest would keep that log.
_UNHEARD = logging.Logger("hmbridge.link", logging.CRITICAL + 1)


class WebSocket:
    """Every failure is an OSError. No proxy and no compression: the peer is behind an hdc forward."""

    def __init__(self, address: tuple[str, int], token: str, *, timeout: float, max_size: int) -> None:
        self._timeout = timeout
        self._protocol = ClientProtocol(parse_uri("ws://127.0.0.1/"), max_size=max_size, logger=_UNHEARD)
        self.unread: deque[bytes] = deque()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._socket = socket.create_connection(address, timeout)
        self._readable = selectors.DefaultSelector()
        try:
            self._readable.register(self._socket, selectors.EVENT_READ)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._shake_hands(token)
        except BaseException:
            self.close()
            raise
        threading.Thread(target=self._keep_alive, name="hmbridge-keepalive", daemon=True).start()

    def send(self, text: bytes) -> None:
        with self._lock:
            self._require_open()
            self._protocol.send_text(text)
            self._flush()

    def receive(self, timeout: float) -> bytes | None:
        """The next message, or None if there is none in time."""
        if not self.unread:
            deadline = time.monotonic() + timeout
            while not self.unread:
                self._require_open()
                if not self._read(deadline):
                    return None
        return self.unread.popleft()

    def close(self) -> None:
        self._closed.set()
        self._readable.close()
        self._socket.close()

    def _shake_hands(self, token: str) -> None:
        request = self._protocol.connect()
        request.headers["Authorization"] = f"Bearer {token}"
        self._protocol.send_request(request)
        self._flush()
        deadline = time.monotonic() + self._timeout
        while self._protocol.state is State.CONNECTING and self._protocol.handshake_exc is None:
            if not self._read(deadline):
                raise TimeoutError("no answer")
        self._require_open()

    def _require_open(self) -> None:
        if self._protocol.state is not State.OPEN or self._closed.is_set():
            raise ConnectionError("closed")

    def _read(self, deadline: float) -> bool:
        if not self._readable.select(deadline - time.monotonic()):
            return False
        data = self._socket.recv(_READ_BYTES)
        if not data:
            raise ConnectionError("closed")
        with self._lock:
            self._protocol.receive_data(data)
            # The relay sends each message whole, as one text frame.
            events = self._protocol.events_received()
        self.unread += [bytes(e.data) for e in events if type(e) is Frame and e.opcode is Opcode.TEXT]
        return True

    def _flush(self) -> None:
        self._socket.sendall(b"".join(self._protocol.data_to_send()))

    def _keep_alive(self) -> None:
        while not self._closed.wait(KEEPALIVE_S):
            with self._lock, suppress(OSError):  # whoever uses the link next finds it closed
                self._require_open()
                self._protocol.send_ping(b"")
                self._flush()
