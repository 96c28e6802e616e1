"""The relay and the virtual phone's app process alone, in hosted mode, with a bare `websockets` client and no hdc.

An agent reads its own clock just before each sendData and puts that in the frame. Timing error is how much later the
relay stamped the frame, and the agent also reports how long each sendData took. All of it runs on Deno: the figures
bound what the relay's design costs, and say nothing about a phone's speed.
"""

import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.figures import Figure
from tests.hmbridge.relay.arkts.probe import Host, Phone, install

IDLE_S = 4


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def paced(host: Host, label: str, count: int, gap_ms: int, padding: str) -> list[Figure]:
    host.send("send", f"pace {count} {gap_ms} {padding}")
    frames = [host.next("frame") for _ in range(count)]
    readings = [[int(word) for word in frame.raw[:50].split()[:2]] for frame in frames]
    errors = [(frame.phone_ns - before) / 1e6 for frame, (before, _) in zip(frames, readings, strict=True)]
    inside = [took / 1e6 for _, took in readings[1:]]
    return [
        Figure(f"Relay timing error (p95), {label}", p95(errors), "ms", at_most=1),
        Figure(f"Time inside sendData (p95), {label}", p95(inside), "ms"),
    ]


def round_trip(host: Host) -> Figure:
    times = []
    for _ in range(1000):
        started = time.perf_counter()
        host.ask("echo")
        times.append((time.perf_counter() - started) * 1000)
    return Figure("Round trip through the relay (median)", statistics.median(times), "ms")


def idle_cost(processes: list[psutil.Process]) -> list[Figure]:
    def cpu_s() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    time.sleep(1)
    before = cpu_s()
    time.sleep(IDLE_S)
    memory = statistics.mean(process.memory_full_info().uss for process in processes) / 1e6
    return [
        Figure(f"CPU a second for {len(processes)} idle app processes", (cpu_s() - before) / IDLE_S * 1000, "ms"),
        Figure("Private memory of an idle app process", memory, "MB"),
    ]


def run() -> list[Figure]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        apps = install(folder, "hosted")
        others = set(psutil.Process().children())
        hosts, start_ups = [], []
        for _ in range(8):
            started = time.perf_counter()
            phone = stack.enter_context(Phone(apps, Path(tempfile.mkdtemp(dir=folder)), "hosted"))
            hosts.append(phone.launch().attach())
            start_ups.append(time.perf_counter() - started)
        return [
            Figure("From starting an app process to its hello (median)", statistics.median(start_ups), "s", at_most=1),
            *idle_cost([child for child in psutil.Process().children() if child not in others]),
            round_trip(hosts[0]),
            *paced(hosts[0], "1,000 frames a second", 3000, 1, "x 400"),
            *paced(hosts[0], "200,000-byte frames", 200, 10, "x 199970"),
            *paced(hosts[0], "200,000-byte frames of Chinese", 200, 10, "字 66656"),
        ]
