"""hdc_wrappers beside hdctool, hdc-rs-py and hmdriver2, against a real hdc server and device.

Name them as for the client's tests: HDC_TEST_SERVER=HOST:PORT and HDC_TEST_SERIAL. HDC_TEST_PACKAGE, a package that
may be installed, adds the install figures. With no server there are no figures. All three peers must run, since a goal
means nothing without the fastest; two need `hdc` on PATH. hdc-rs-py has no build for Python 3.15, so:

    python3.14 -m venv PEERS && PEERS/bin/pip install hdctool hdc-rs-py hmdriver2
    export HDC_PEER_PYTHON=PEERS/bin/python

Each figure is the fastest peer's mean time over ours. Each client has a process and times itself. They take turns in
blocks of calls made back to back, except where a pause is named. Means, because on hdc's TCP link a call takes a whole
number of 40 ms stalls, and a median jumps between them. The peers only run a command; our time includes getting its
status. "No slower" allows for noise: 10%, or 0.2 ms if that is more.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks import hdc_clients
from benchmarks.figures import Figure
from benchmarks.hdc_clients import CLIENTS, OURS
from hdc_wrappers import Device, Hdc, read_package
from hdc_wrappers.description import QUERIES
from hdc_wrappers.install_script import receipt_path

ROUNDS = 3
CALLS = 8
INSTALL_CALLS = 30  # a stall ends some transfers and not others, whoever makes them
PAUSE_S = 0.25
FILE_BYTES = 8 << 20
REMOTE = "/data/local/tmp/hdc-benchmark.bin"

type Timer = Callable[[tuple[object, ...]], float]  # from an operation and its arguments to milliseconds
type Timers = dict[str, Timer]


def run() -> list[Figure]:
    if "HDC_TEST_SERVER" not in os.environ:
        return []
    host, _, port = os.environ["HDC_TEST_SERVER"].rpartition(":")
    phone = Hdc(host, int(port), start_server=False).device(os.environ.get("HDC_TEST_SERIAL"))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stack.callback(phone.shell, ["rm", "-f", REMOTE])
        timers = {name: stack.enter_context(_client(name, phone)) for name in CLIENTS}
        return _commands(timers) + _files(timers, Path(folder)) + _installs(timers, phone)


@contextmanager
def _client(name: str, phone: Device) -> Iterator[Timer]:
    python = sys.executable if name == OURS else os.environ.get("HDC_PEER_PYTHON", sys.executable)
    command = [python, "-P", hdc_clients.__file__, name, phone.hdc.host, str(phone.hdc.port), phone.serial]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:

        def timer(call: tuple[object, ...]) -> float:
            assert worker.stdin
            assert worker.stdout
            print(json.dumps(call), file=worker.stdin, flush=True)
            if not (answer := worker.stdout.readline()):
                sys.exit(f"{name} failed, so nothing can be compared. benchmarks/hdc.py says how to set it up.")
            return float(answer)

        timer(("targets",))
        yield timer


def _commands(timers: Timers) -> list[Figure]:
    compare = partial(_compare, timers)
    return [
        compare("uname -a", ("shell", "uname -a"), at_least=1.8),
        compare("uname -a after a pause", ("shell", "uname -a"), before=lambda: time.sleep(PAUSE_S)),
        compare("facts and conditions", ("describe", QUERIES), at_least=5, calls=3),
        compare("1.3 MB of output", ("shell", "seq 1 200000")),
        compare("list phones", ("targets",)),
        compare("add and remove a forward", ("forward",)),
    ]


def _files(timers: Timers, folder: Path) -> list[Figure]:
    sent, received = folder / "sent.bin", folder / "received.bin"
    sent.write_bytes(os.urandom(FILE_BYTES))
    return [
        _compare(timers, "push 8 MB", ("push", str(sent), REMOTE)),
        _compare(timers, "pull 8 MB", ("pull", REMOTE, str(received))),
    ]


def _installs(timers: Timers, phone: Device) -> list[Figure]:
    if not (package := os.environ.get("HDC_TEST_PACKAGE")):
        return []
    forget = partial(phone.shell, ["rm", "-f", receipt_path(read_package(package).bundle)])
    compare = partial(_compare, timers, call=("install", package), calls=INSTALL_CALLS)
    return [
        compare("install the same package again"),
        compare("install a new package", before=forget),
        compare("install a new package after a pause", before=lambda: (forget(), time.sleep(PAUSE_S))),
    ]


def _compare(
    timers: Timers,
    name: str,
    call: tuple[object, ...],
    *,
    at_least: float | None = None,
    before: Callable[[], object] = lambda: None,
    calls: int = CALLS,
) -> Figure:
    times: dict[str, list[float]] = {client: [] for client in timers}
    for client, timer in list(timers.items()) * ROUNDS:
        timer(call)  # a warm-up, so that no block pays for what the client before it left on the link
        for _ in range(calls):
            before()
            times[client].append(timer(call))
    means = {client: statistics.mean(samples) for client, samples in times.items()}
    fastest = min(mean for client, mean in means.items() if client != OURS)
    no_slower = round(fastest / (fastest + max(0.1 * fastest, 0.2)), 2)
    detail = ", ".join(f"{client} {mean:.1f} ms" for client, mean in means.items())
    return Figure(f"hdc: {name}", fastest / means[OURS], "x", at_least=at_least or no_slower, detail=detail)
