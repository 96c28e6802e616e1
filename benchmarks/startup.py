"""What hmbridge costs before and around a test. Commands that are compared take turns; each time is a median.

The fixtures' cost is the growth of a run from 20 tests to 520, each of one short turn, less the same growth of tests
with no fixture, with `settle_ms = 0`. It includes the recording, the journal and Allure.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure
from benchmarks.stopwatch import seconds
from benchmarks.turn import lab_in_another_process
from tests.rig import command

HMBRIDGE = str(Path(sys.executable).with_name("hmbridge"))
FEW, MANY = 20, 520
TESTS = """
import os, pytest

@pytest.mark.parametrize("n", range(int(os.environ["TESTS"])))
def test_it({fixture}n):
    {body}
"""


def _ratio(name: str, ours: Sequence[str], theirs: Sequence[str], cwd: Path, *, rounds: int, at_most: float) -> Figure:
    pairs = [(seconds(ours, cwd, TESTS="100"), seconds(theirs, cwd, TESTS="100")) for _ in range(rounds + 1)][1:]
    first, second = (median(side) * 1000 for side in zip(*pairs, strict=True))
    return Figure(name, first / second, "x", at_most=at_most, detail=f"{first:.0f} ms against {second:.0f} ms")


def _ms_per_test(folder: Path, file: str) -> float:
    def growth() -> float:
        many, few = (seconds(command("pytest", "-q", file), folder, TESTS=str(count)) for count in (MANY, FEW))
        return (many - few) / (MANY - FEW) * 1000

    return median(growth() for _ in range(3))


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name, lab_in_another_process(folder := Path(name)):
        with (folder / "hmbridge.toml").open("a") as settings:
            settings.write("\n[timeouts]\nsettle_ms = 0\n")
        (folder / "test_plain.py").write_text(TESTS.format(fixture="", body="pass"))
        (folder / "test_agent.py").write_text(TESTS.format(fixture="agent, ", body="agent.say('hello')"))
        plain, click = command("pytest", "-q", "test_plain.py"), [sys.executable, "-c", "import click"]
        with_agent, without = _ms_per_test(folder, "test_agent.py"), _ms_per_test(folder, "test_plain.py")
        per_test = f"{with_agent:.1f} ms a test against {without:.1f} ms"
        return [
            Figure("The fixtures and one turn add to a test", with_agent - without, "ms", at_most=10, detail=per_test),
            _ratio(
                "An unrelated pytest run, over `-p no:hmbridge`",
                plain,
                [*plain, "-p", "no:hmbridge"],
                folder,
                rounds=21,
                at_most=1.05,
            ),
            _ratio("`hmbridge --help` over `import click`", [HMBRIDGE, "--help"], click, folder, rounds=21, at_most=3),
            Figure("`hmbridge demo`", median(seconds([HMBRIDGE, "demo"], folder) for _ in range(3)), "s", at_most=15),
        ]
