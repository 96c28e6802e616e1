"""A night in a bad lab, on virtual phones.

pytest runs on one worker for each phone, while faults chosen by a seeded generator strike at even steps of the
run's progress: an unplugged cable, a frozen phone, a reboot, a killed relay, a killed hdc server and lost link events.
Each test has ten turns, and in every twentieth the last turn meets a fault planted in the agent. Memory is the resident
size of the largest worker, averaged over the second quarter of the run and over the last.
"""

import random
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import psutil

from benchmarks.figures import Figure
from hmbridge_virtual import VirtualLab, VirtualPhone
from tests.rig import Outcome, Rig, command, environment

TURNS_PER_TEST = 10
PLANTED = ("late-artifact 5", "restart", "chunk-after-last", "no-ending", "silence", "crash", "crash-later")
FAULTS = ("unplug", "freeze", "reboot", "kill relay", "kill server", "drop events")
BLOCKED_S = 2
SETTINGS = {
    "timeouts": {"first_frame_s": 2, "idle_s": 2, "blocked_s": BLOCKED_S, "relay_s": 20, "settle_ms": 100},
    "lab": {"reconnect_s": 20, "wait_s": 120},
}
TESTS = """
import pytest

@pytest.mark.parametrize("last", {prompts!r}, ids=[f"{{n}} {{p}}" for n, p in enumerate({prompts!r})])
def test_turns(agent, last):
    for _ in range({turns} - 1):
        assert agent.say("wait 10").text
    agent.say(last)
"""


@dataclass
class Night:
    faults: int
    ran_again: int
    accused: list[str]  # sound tests that were failed, or blamed for a late frame
    missed: list[str]  # planted faults that passed
    unjudged: list[str]  # a lab fault in both passes
    lost: int
    left_behind: list[str]
    memory_growth_mb: float
    output: str


def soak(folder: Path, *, phones: int, turns: int, faults: int, seed: int) -> Night:
    count = turns // TURNS_PER_TEST
    prompts = [PLANTED[n // 20 % len(PLANTED)] if n % 20 == 19 else "hello" for n in range(count)]
    with Rig(folder, phones=phones, settings=SETTINGS) as rig, (folder / "output").open("w+") as output:
        rig.write_tests(TESTS.format(prompts=prompts, turns=TURNS_PER_TEST))
        out = rig.next_out()
        arguments = command("pytest", "-q", f"-n{phones}", f"--hm-out={out}", f"--hm-phones={phones}")
        with subprocess.Popen(arguments, cwd=folder, env=environment(), stdout=output, stderr=output) as run:
            struck, memory = _torment(rig.lab, run, out, count, faults, random.Random(seed))
        output.seek(0)
        outcome = Outcome(run.returncode, output.read(), out)
        left_behind = rig.left_behind() + [process.name() for process in psutil.Process().children(recursive=True)]

    results = outcome.results
    blamed = {f["test"].partition("::")[2] for f in results["findings"] if f["severity"] == "error"}
    verdicts = {name: "failed" if name in blamed else verdict for name, verdict in outcome.outcomes.items()}
    quarter = max(1, len(memory) // 4)
    return Night(
        faults=struck,
        ran_again=sum(test["attempt"] > 1 for test in results["tests"]),
        accused=[name for name, verdict in verdicts.items() if "hello" in name and verdict == "failed"],
        missed=[name for name, verdict in verdicts.items() if "hello" not in name and verdict == "passed"],
        unjudged=[name for name, verdict in verdicts.items() if verdict == "lab-fault"],
        lost=count - len(verdicts),
        left_behind=left_behind,
        memory_growth_mb=mean(memory[-quarter:]) - mean(memory[quarter : 2 * quarter] or memory),
        output=outcome.output,
    )


def _torment(
    lab: VirtualLab, run: subprocess.Popen[bytes], out: Path, tests: int, faults: int, chance: random.Random
) -> tuple[int, list[float]]:
    """Strike until the run ends. The last tenth is left in peace, so that every phone can be put back."""
    strikes: list[threading.Thread] = []
    memory: list[float] = []
    kinds = [FAULTS[n % len(FAULTS)] for n in range(faults)]
    chance.shuffle(kinds)
    deadline = time.monotonic() + 120 + tests
    while run.poll() is None and time.monotonic() < deadline:
        time.sleep(0.1)
        begun = len(list(out.glob("tests/*")))
        if len(strikes) < faults and begun > 0.85 * tests * (len(strikes) + 1) / faults:
            blow = (lab, chance.choice(lab.phones), kinds[len(strikes)], chance.uniform(0.1, BLOCKED_S + 1.5))
            strikes.append(threading.Thread(target=_strike, args=blow))
            strikes[-1].start()
        with suppress(psutil.NoSuchProcess):
            if 0 < begun < tests:
                memory.append(max(worker.memory_info().rss for worker in psutil.Process(run.pid).children()) / 1e6)
    run.kill()
    for strike in strikes:
        strike.join()
    return len(strikes), memory


_SERVER = threading.Lock()


def _strike(lab: VirtualLab, phone: VirtualPhone, kind: str, seconds: float) -> None:
    if kind == "kill server":
        with _SERVER:
            lab.kill_server()
            time.sleep(seconds / 4)
            lab.restart_server()
    elif kind == "drop events":
        phone.drop_link_events(1 + int(seconds))
    else:
        harm, heal = {
            "unplug": (phone.unplug, phone.plug),
            "freeze": (phone.freeze, phone.thaw),
            "reboot": (phone.reboot, bool),
            "kill relay": (phone.kill_apps, bool),
        }[kind]
        harm()
        time.sleep(seconds)
        heal()


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        night = soak(Path(folder), phones=4, turns=10_000, faults=108, seed=1)
    again = f"{night.ran_again} tests ran again"
    return [
        Figure("Soak: faults during 10,000 turns on 4 phones", night.faults, "", at_least=100, detail=again),
        Figure("Soak: sound tests failed", len(night.accused), "", at_most=0, detail=" ".join(night.accused)),
        Figure(
            "Soak: planted faults that passed, of 50", len(night.missed), "", at_most=0, detail=" ".join(night.missed)
        ),
        Figure("Soak: tests with a lab fault in both passes", len(night.unjudged), "", detail=" ".join(night.unjudged)),
        Figure("Soak: results lost", night.lost, "", at_most=0),
        Figure("Soak: left behind", len(night.left_behind), "", at_most=0, detail=" ".join(night.left_behind)),
        Figure("Soak: growth of a worker's memory", night.memory_growth_mb, "MB", at_most=10),
    ]
