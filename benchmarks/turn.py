"""What a streamed turn costs through the whole bridge, against a bare `websockets` client.

Both talk to the same agent through the same relay, on a virtual phone that runs in another process. The bare client
sends a ready-made request and reads until COMPLETED, parsing nothing. The bridge builds the request, applies every
rule, reassembles the answer and writes the recording. They take turns in blocks; each figure is a ratio of medians.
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

from websockets.sync.client import connect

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
    spec, head = bench.agents[AGENT].spec, {"agent": AGENT}
    bench.relay.hang_up()
    launcher = bench.relay._launcher
    announced = launcher.announcement(5)
    launcher.spend()
    requests = [DIALECTS["xiaoyi"].request(Op.STREAM, AGENT, parts=[Part.of_text(prompt)]) for _ in range(count + 1)]
    messages = [f"{json.dumps(head | {'op': 'send'})}\n{request}" for request in requests]
    token = {"Authorization": f"Bearer {announced.token}"}
    with (
        bench.phone.forward(announced.port) as port,
        connect(f"ws://127.0.0.1:{port}", additional_headers=token, proxy=None, compression=None) as websocket,
    ):
        facts = {name: getattr(spec, name) for name in ("id", "bundle", "module", "ability", "card")}
        websocket.send(f"{json.dumps(head | {'op': 'declare'})}\n{json.dumps(facts)}")

        def turn() -> None:
            websocket.send(messages.pop())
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


def _compare(bench: Bench, label: str, prompt: str, count: int) -> Figure:
    bare, ours = [], []
    for _ in range(BLOCKS):
        bare += _bare_turns(bench, prompt, count)
        ours += _bridge_turns(bench, prompt, count)
    detail = f"{median(ours):.2f} ms against {median(bare):.2f} ms"
    return Figure(f"Bridge over bare client, {label}", median(ours) / median(bare), "x", at_most=2, detail=detail)


def run() -> list[Figure]:
    with (
        tempfile.TemporaryDirectory() as name,
        lab_in_another_process(folder := Path(name)),
        open_bench(load_config(folder), Observer()) as bench,
    ):
        bench.prepare(bench.agents[AGENT].spec)
        bench.begin("benchmark", folder / "recording.jsonl")
        figures = [_compare(bench, *case) for case in CASES]
        bench.end()
        return figures
