"""`hmbridge check` with all rules, beside a2a-sdk's parsing alone and `a2a-doctor check`.

All three read the same files in this process. "Short turns" are the conversations recorded from the two reference
servers, repeated with fresh ids: under four lines to a request. "Streamed answers" are a2a-sdk's recorded stream, drawn
out to 20 chunks. a2a-sdk turns each line into its protobuf type and checks nothing else. Each gets its best CPU time of
five rounds, taken in turn. A peer that cannot be imported is left out; to have both:

    pip install --target PEERS a2a-sdk==1.4.1 a2a-doctor==0.4.0    # then put PEERS on PYTHONPATH

Growth is the CPU time per frame at a million frames over that at 100,000, in one task and in many. Each runs in a new
process, whose peak memory is the figure in MB (not measured on Windows).
"""

import json
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path

from benchmarks.figures import Figure
from hmbridge.checking import check_file

RECORDED = Path(__file__).parents[1] / "tests" / "hmbridge" / "protocol" / "data"
_ID = re.compile(r'("(?:id|taskId|contextId)": ?"[^"]*)')


def conversations() -> Iterator[list[str]]:
    recorded = [path.read_text("utf-8") for path in sorted(RECORDED.glob("*/*.jsonl"))]
    templates = [_ID.sub(r"\1-@", text) for text in recorded]
    for number in count():
        yield templates[number % len(templates)].replace("@", str(number)).splitlines()


def many_tasks(frames: int) -> Iterator[str]:
    for lines in conversations():
        yield from lines
        if (frames := frames - len(lines)) <= 0:
            return


def one_task(frames: int) -> Iterator[str]:
    lines = (RECORDED / "a2a-sdk" / "stream.jsonl").read_text("utf-8").splitlines()
    yield from lines[:4]
    yield from islice(iter(lambda: lines[4], None), frames - 6)
    yield from lines[-2:]


def streamed_answers(turns: int) -> Iterator[str]:
    template = _ID.sub(r"\1-@", "\n".join(one_task(24)))
    for number in range(turns):
        yield from template.replace("@", str(number)).splitlines()


def write(path: Path, lines: Iterator[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def ours(path: Path) -> int:
    findings, frames = check_file(path)
    if findings:
        raise AssertionError(f"The sound input got a finding:\n{findings[0]}")
    return frames


def a2a_sdk(path: Path) -> None:
    from a2a import types
    from google.protobuf.json_format import ParseDict

    requests = {"GetTask": types.GetTaskRequest, "CancelTask": types.CancelTaskRequest}
    with path.open(encoding="utf-8") as file:
        for frame in map(json.loads, file):
            if "method" in frame:
                ParseDict(frame["params"], requests.get(frame["method"], types.SendMessageRequest)())
            elif "result" in frame:
                ParseDict(frame["result"], types.Task() if "id" in frame["result"] else types.StreamResponse())


def a2a_doctor(path: Path) -> None:
    from a2a_doctor import check

    with path.open(encoding="utf-8") as file:
        check({"name": "sample", "description": "sample"}, file.readlines())


def cpu_seconds(work: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    work(path)
    return time.process_time() - start


def beside_peers(workload: str, path: Path) -> Iterator[Figure]:
    known = {"a2a": ("a2a-sdk's parsing", a2a_sdk, 2), "a2a_doctor": ("a2a-doctor", a2a_doctor, 5)}
    peers = [peer for module, peer in known.items() if find_spec(module)]
    frames = ours(path)
    rounds = [[cpu_seconds(work, path) for work in (ours, *(peer[1] for peer in peers))] for _ in range(5)]
    own, *others = (frames / min(times) for times in zip(*rounds, strict=True))
    yield Figure(f"check: time for a frame, {workload}", 1e6 / own, "µs", detail=f"{own:,.0f} frames/s")
    for (name, _, target), rate in zip(peers, others, strict=True):
        detail = f"{own:,.0f} against {rate:,.0f} frames/s"
        yield Figure(f"check: speed against {name}, {workload}", own / rate, "x", at_least=target, detail=detail)


def seconds_and_peak_mb(path: Path) -> tuple[float, float | None]:
    seconds = cpu_seconds(ours, path)
    if sys.platform == "win32":
        return seconds, None
    import resource

    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def growth(name: str, lines: Callable[[int], Iterator[str]], path: Path) -> Iterator[Figure]:
    results = []
    for frames in (100_000, 1_000_000):
        # A spawned child starts with its parent's peak; one from the fork server does not.
        with ProcessPoolExecutor(1, get_context("spawn" if sys.platform == "win32" else "forkserver")) as pool:
            results.append(pool.submit(seconds_and_peak_mb, write(path, lines(frames))).result())
    (small, _), (large, peak) = results
    detail = f"{small:.2f} s for 100,000 frames, {large:.2f} s for a million"
    yield Figure(f"check: growth per frame, {name}", large / small / 10, "x", at_most=1.5, detail=detail)
    if peak:
        yield Figure(f"check: memory for a million frames, {name}", peak, "MB", at_most=300)


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "frames.jsonl"
        return [
            *growth("one task", one_task, path),
            *growth("many tasks", many_tasks, path),
            *beside_peers("short turns", write(path, many_tasks(20_000))),
            *beside_peers("streamed answers", write(path, streamed_answers(800))),
        ]
