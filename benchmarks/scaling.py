"""Eight virtual phones against one, from the command line, with an agent that mostly waits.

There are 32 scenarios whose turn takes 500 ms, and the latency suite takes 20 samples of each. The time is the whole
command's, with starting the workers, installing and the report.
"""

import tempfile
import time
from pathlib import Path

from benchmarks.figures import Figure
from tests.rig import Rig

SCENARIOS = [{"name": f"s{number}", "say": ["wait 500"]} for number in range(32)]


def _seconds(phones: int) -> float:
    settings = {"scenario": SCENARIOS, "latency": {"warmup": 0, "samples": 20}}
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder), phones=phones, settings=settings) as rig:
        started = time.perf_counter()
        outcome = rig.hmbridge_test("--phones", phones, "--", "-k", "warm_turns", timeout=900)
        if outcome.status:
            raise RuntimeError(outcome.output)
        return time.perf_counter() - started


def run() -> list[Figure]:
    eight, one = _seconds(8), _seconds(1)
    return [
        Figure(
            "8 phones finish sooner than 1", one / eight, "x", at_least=6, detail=f"{eight:.0f} s against {one:.0f} s"
        )
    ]
