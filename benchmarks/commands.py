"""The commands that have no benchmark of their own, each once on a small input and a large one, on virtual phones.

`test` runs one test for each agent, so its time is that of getting ready, installing and reporting.
"""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.lint import MB, many_agents
from benchmarks.stopwatch import hmbridge
from hmbridge_virtual import SAMPLE_APP
from tests.rig import Rig

ONE_TEST = ("--", "-k", "in_order")
HELLO = [{"name": "hello", "say": ["hello"]}]


def _in_projects(folder: Path) -> Iterator[tuple[str, float]]:
    sample, many = shutil.copytree(SAMPLE_APP, folder / "sample"), many_agents(folder / "many")
    (many / "hmbridge.toml").write_text('[[scenario]]\nname = "a"\nsay = ["我的订单"]\n', "utf-8")
    yield "rules", hmbridge("rules")
    for label, project in (("the sample", sample), ("100 agents", many)):
        yield f"test --virtual, {label}", hmbridge("test", "--virtual", *ONE_TEST, cwd=project)
        yield f"doctor --virtual, {label}", hmbridge("doctor", "--virtual", cwd=project)
        yield f"watch --virtual, {label}", hmbridge("watch", "--virtual", cwd=project)
        yield f"init, {label}", hmbridge("init", cwd=project)


def _in_a_lab(folder: Path) -> Iterator[tuple[str, float]]:
    with Rig(folder / "lab", phones=32, settings={"scenario": HELLO}) as rig:
        yield "devices, 32 phones", hmbridge("devices", cwd=rig.folder)
        for turns in (1, 1000):
            yield f"chat, {turns:,} turn(s)", hmbridge("chat", cwd=rig.folder, typed="hello\n" * turns)
            outcome = rig.pytest(f"def test_it(agent):\n    for _ in range({turns}): agent.say('hello')")
            [recording] = outcome.folder.glob("tests/*/recording.jsonl")
            yield f"replay, {turns:,} turn(s)", hmbridge("replay", "--yes", recording, cwd=rig.folder)
        with zipfile.ZipFile(rig.packages[0], "a") as package:
            for number in range(500):
                package.writestr(f"resources/rawfile/{number}.png", os.urandom(MB))
        for label in ("a 500 MB package", "the same package again"):
            yield f"test, {label}", hmbridge("test", *ONE_TEST, cwd=rig.folder)


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        timed = [*_in_projects(Path(name)), *_in_a_lab(Path(name))]
    return [Figure(what, elapsed, "s") for what, elapsed in timed]
