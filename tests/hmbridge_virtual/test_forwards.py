"""Forwards, with a socket of the test's own in the place of an app."""

import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from hmbridge_virtual import VirtualLab

APP_PORT = 9000


@contextmanager
def joined(lab):
    """The host's and the app's end of one forwarded connection."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(20)
        lab.phones[0].daemon.apps.host_port = {APP_PORT: listener.getsockname()[1]}.get
        with (
            lab.hdc().device().forward(APP_PORT) as port,
            socket.create_connection(("127.0.0.1", port), 20) as host,
            listener.accept()[0] as app,
        ):
            app.settimeout(20)
            yield host, app


def read_to_end(connection):
    data = bytearray()
    with suppress(ConnectionResetError):
        while more := connection.recv(1 << 16):
            data += more
    return data


@pytest.mark.parametrize("delay", [(0, 0), (0, 20)])
def test_delivers_all_in_order_and_then_the_end(delay):
    noise = random.Random(1)
    pieces = [noise.randbytes(noise.choice([1, 100, 100_000])) for _ in range(100)]
    with VirtualLab(link_delay_ms=delay, seed=1) as lab, joined(lab) as (host, app), ThreadPoolExecutor(1) as pool:
        received = pool.submit(read_to_end, host)
        for piece in pieces:
            app.sendall(piece)
        app.close()
        assert received.result() == b"".join(pieces)


def test_holds_each_direction_for_at_least_the_least_delay():
    with VirtualLab(link_delay_ms=(50, 60)) as lab, joined(lab) as (host, app):
        for sender, receiver in [(host, app), (app, host)]:
            sent = time.perf_counter()
            sender.sendall(b"x")
            assert receiver.recv(1) == b"x"
            assert time.perf_counter() - sent > 0.03  # asyncio may wake one tick of Windows' clock early.


def test_has_no_half_close(lab):
    with joined(lab) as (host, app):
        host.sendall(b"request")
        host.shutdown(socket.SHUT_WR)
        assert (read_to_end(app), read_to_end(host)) == (b"request", b"")


def test_accepts_and_hangs_up_when_nothing_listens(device):
    with device.forward(APP_PORT) as port, socket.create_connection(("127.0.0.1", port), 20) as host:
        assert read_to_end(host) == b""


def test_a_freeze_holds_bytes_and_loses_none(lab, virtual):
    with joined(lab) as (host, app):
        virtual.freeze()
        app.sendall(b"late")
        app.close()
        host.settimeout(0.1)
        with pytest.raises(TimeoutError):
            host.recv(4)
        virtual.thaw()
        host.settimeout(20)
        assert read_to_end(host) == b"late"


def test_an_unplug_cuts_both_ends(lab, virtual):
    with joined(lab) as (host, app):
        virtual.unplug()
        assert (read_to_end(host), read_to_end(app)) == (b"", b"")
