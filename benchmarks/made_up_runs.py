"""Runs with invented timings, for the benchmarks and tests of reports. No phone gave any of these numbers."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from hmbridge.protocol.findings import Moment
from hmbridge_reports.journal import AppInfo, Budget, Entry, Journal, PhoneInfo, RunEnded, RunInfo, Sample

BUDGETS = [Budget("first_frame", 95, 300), Budget("first_content", 95, 1500)]
TIMINGS_PER_TURN = 4


def run_info(version: str = "1.0", *, started: str = "2027-01-02T02:00:00+08:00", virtual: bool = True) -> RunInfo:
    app = AppInfo("com.example.ride", version, version.encode().hex().ljust(64, "0"), debug=True)
    return RunInfo(started, "lab-1", "0.1.0", "hosted", "xiaoyi", virtual, [app], list(BUDGETS))


def phone(serial: str, model: str = "Virtual Phone") -> PhoneInfo:
    return PhoneInfo(serial, model, "6.1.0", 24, battery_percent=80, temperature_c=31.5)


def turns(
    count: int, *, device: str = "A", scenario: str = "book", slowed: float = 1, seed: int = 0
) -> Iterator[Sample]:
    draws = np.random.default_rng([seed, *f"{device}{scenario}".encode()]).lognormal(0, 0.25, (count, 4))
    for frame, wait, gap, link in (draws * [40, 600 * slowed, 80, 20]).round(3).tolist():
        content, total = frame + wait, frame + wait + gap + 1
        timeline = [
            Moment(0, "-> SendStreamingMessage"),
            Moment(frame, "<- task SUBMITTED"),
            Moment(content, '<- artifact "报价"'),
            Moment(content + gap, '<- artifact "报价", last chunk'),
            Moment(total, "<- status INPUT_REQUIRED"),
        ]
        timings = {"first_frame": [frame], "first_content": [content], "chunk_gap": [gap], "total": [total]}
        yield Sample(device, "ride-agent", scenario, 1, timings, link, timeline=timeline, test=f"latency[{scenario}]")


def entries(
    info: RunInfo,
    count: int = 100,
    *,
    devices: Sequence[str] = ("A",),
    scenarios: Sequence[str] = ("book",),
    slowed: float = 1,
    seed: int = 0,
) -> Iterator[Entry]:
    yield info
    for device in devices:
        yield phone(device)
        for scenario in scenarios:
            yield from turns(count, device=device, scenario=scenario, slowed=slowed, seed=seed)
    yield RunEnded()


def write_journal(folder: Path, content: Iterable[Entry]) -> Path:
    with Journal(folder, "main") as journal:
        for entry in content:
            journal.write(entry)
    return folder
