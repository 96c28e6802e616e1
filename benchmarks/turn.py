"""What a streamed turn costs through the whole bridge, against a bare `websockets` client.

Both talk to the same agent through the same relay and forward, on a virtual phone that runs in another process. The bare
client sends a ready-made request and reads until COMPLETED, parsing nothing. The bridge builds the request, applies
every rule, reassembles the answer and writes the recording. They take turns in blocks; each figure is a ratio of medians.
"""

import json
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure
from hmbridge.config_file import load_config
from hmbridge.connecting import open_bench
from hmbridge.lab.bench import Bench
from hmbridge.lab.observer import Observer
from hmbridge.protocol import DIALECTS, Op, Part
from tests.rig import Rig

AGENT = "faulty-agent"
CASES = (("a short turn", "hello", 200), ("20 chunks", "burst 20", 100), ("2,000 chunks", "burst 2000", 5))
BLOCKS = 6


def _serve(folder: Path, parent: Connection) -> None:
    with Rig(folder):
        parent.send("ready")
        parent.recv()


@contextmanager
def lab_in_another_process(folder: Path) -> Iterator[None]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(folder, theirs))
    process.start()
    try:
        ours.recv()
        yield
    finally:
        ours.send("stop")
        process.join()


def _bare_turns(bench: Bench, prompt: str, count: int) -> list[float]:
    """Borrows a link that the bridge has just opened, and uses only its WebSocket."""
    websocket = bench.relay.dial()._websocket
    head = json.dumps({"op": "send", "agent": AGENT})
    requests = iter(
        [
            f"{head}\n{DIALECTS['xiaoyi'].request(Op.STREAM, AGENT, parts=[Part.of_text(prompt)])}"
            for _ in range(count + 1)
        ]
    )

    def turn() -> None:
        websocket.send(next(requests))
        while "TASK_STATE_COMPLETED" not in websocket.recv(10):
            pass

    return _timed(turn, count)


def _bridge_turns(bench: Bench, prompt: str, count: int) -> list[float]:
    agent = bench.agents[AGENT]
    bench.session.adopt(bench.relay.dial(), agent.spec)
    return _timed(lambda: agent.say(prompt), count)


def _timed(turn: Callable[[], object], count: int) -> list[float]:
    turn()  # connects the agent
    times = []
    for _ in range(count):
        started = time.perf_counter()
        turn()
        times.append((time.perf_counter() - started) * 1000)
    return times


def run() -> list[Figure]:
    figures = []
    with tempfile.TemporaryDirectory() as name, lab_in_another_process(folder := Path(name)):
        with open_bench(load_config(folder), Observer()) as bench:
            bench.prepare(bench.agents[AGENT].spec)
            bench.begin("benchmark", folder / "recording.jsonl")
            for label, prompt, count in CASES:
                bare, ours = [], []
                for _ in range(BLOCKS):
                    bare += _bare_turns(bench, prompt, count)
                    ours += _bridge_turns(bench, prompt, count)
                detail = f"{median(ours):.2f} ms against {median(bare):.2f} ms"
                figures.append(
                    Figure(
                        f"Bridge over bare client, {label}", median(ours) / median(bare), "x", at_most=2, detail=detail
                    )
                )
            bench.end()
    return figures
