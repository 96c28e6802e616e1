"""A cancelled CI job or a closed terminal should put the phone back, as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


@contextmanager
def stops_as_ctrl_c() -> Iterator[None]:
    """Leaves alone a signal that someone else handles or ignores, as nohup does."""
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [stop for stop in _STOPS if may_handle and signal.getsignal(stop) is signal.SIG_DFL]
    for stop in taken:
        signal.signal(stop, signal.default_int_handler)
    try:
        yield
    finally:
        for stop in taken:
            signal.signal(stop, signal.SIG_DFL)
