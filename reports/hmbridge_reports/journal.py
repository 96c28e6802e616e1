"""What each process of a run writes down as it goes.

results.json is folded from these files, so a run on many workers and a run that was killed are one case.
"""

import itertools
import json
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, BinaryIO, Literal, Self

import msgspec

from hmbridge.errors import UsageError
from hmbridge.protocol.findings import Finding, Moment

FORMAT = 1
FOLDER = "journal"
MAX_LINE_BYTES = 16 << 20
MAX_MS = 1e9

Outcome = Literal["passed", "failed", "lab-fault", "not-exercised"]
Milliseconds = Annotated[float, msgspec.Meta(ge=0, le=MAX_MS)]


class AppInfo(msgspec.Struct, frozen=True):
    bundle: str = ""
    version: str = ""
    sha256: str = ""
    debug: bool | None = None


class Budget(msgspec.Struct, frozen=True):
    metric: str
    percentile: Annotated[float, msgspec.Meta(ge=0, le=100)]
    limit_ms: Milliseconds
    scenario: str | None = None
    default: bool = False  # our own choice, not the team's or Huawei's


class _Entry(msgspec.Struct, tag_field="entry", tag=True):
    pass


class _Header(_Entry, tag="Header"):
    format: int


class RunInfo(_Entry):
    """May be written again as more becomes known; lists and counts are pooled."""

    started: str = ""  # ISO 8601
    host: str = ""
    hmbridge_version: str = ""
    mode: str = ""
    dialect: str = ""
    virtual: bool = False
    apps: list[AppInfo] = []
    budgets: list[Budget] = []
    waivers: dict[str, str] = {}
    tests_planned: int | None = None  # the run is incomplete if fewer tests have a result
    budgets_due: bool = False  # the whole latency suite was chosen, so a team's budget left unmeasured fails the run


class PhoneInfo(_Entry):
    """A phone and its condition at one moment."""

    serial: str = ""
    model: str | None = None
    os_build: str | None = None
    api_level: int | None = None
    virtual: bool = False
    battery_percent: float | None = None
    temperature_c: float | None = None


class Sample(_Entry):
    """One measured turn. Users' own series are further keys of `timings`."""

    device: str
    agent: str
    scenario: str
    turn: int
    timings: dict[str, list[float]]
    link_ms: float | None = None
    failed: bool = False
    timeline: list[Moment] = []
    test: str = ""
    attempt: int = 1

    def __post_init__(self) -> None:
        for metric, values in self.timings.items():
            if not all(0 <= value <= MAX_MS for value in values):
                raise UsageError(f"{metric!r} takes durations in milliseconds, from 0 to {MAX_MS:,.0f}; got {values}.")


class TestResult(_Entry):
    __test__ = False  # pytest would collect it

    id: str
    outcome: Outcome
    device: str = ""
    duration_s: float = 0
    message: str = ""
    findings: list[Finding] = []
    evidence: dict[str, str] = {}  # label -> path relative to the run
    attempt: int = 1


class RunFinding(_Entry):
    finding: Finding


class Note(_Entry):
    text: str
    lab_fault: bool = False
    device: str = ""


class RunEnded(_Entry):
    interrupted: bool = False


Entry = RunInfo | PhoneInfo | Sample | TestResult | RunFinding | Note | RunEnded

_DECODER: msgspec.json.Decoder[Entry | _Header] = msgspec.json.Decoder(Entry | _Header)


class Journal:
    """One process's file. Each entry reaches the operating system before `write` returns."""

    def __init__(self, run_dir: Path, name: str) -> None:
        self._file = _create(run_dir / FOLDER, name)
        self._lock = threading.Lock()
        self._append(_Header(FORMAT))

    def write(self, entry: Entry) -> None:
        self._append(entry)

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _append(self, entry: _Entry) -> None:
        line = encode(entry) + b"\n"
        with self._lock:
            self._file.write(line)
            self._file.flush()


def _create(folder: Path, name: str) -> BinaryIO:
    """A name that is taken gets a number: the file of a killed worker may end in half a line."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        try:
            return (folder / (f"{name}.jsonl" if number == 1 else f"{name}_{number}.jsonl")).open("xb")
        except FileExistsError:
            continue
    raise AssertionError("unreachable")


def encode(value: object) -> bytes:
    """JSON in UTF-8. Agents can cut an emoji in half, which msgspec's own encoder refuses."""
    plain = msgspec.to_builtins(value, enc_hook=float)  # numpy's numbers, from users' tests
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def check_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise UsageError(f"{path} has format {found}, and this hmbridge reads format {FORMAT}. Upgrade hmbridge.")


def journal_files(run_dir: Path) -> list[Path]:
    return sorted((run_dir / FOLDER).glob("*.jsonl"))


def read_journal(path: Path) -> Iterator[Entry]:
    """Damage costs only the lines that it hit, and makes the run a lab fault."""
    damaged = 0
    with path.open("rb") as file:  # as bytes, because a kill can cut a character in half
        while line := file.readline(MAX_LINE_BYTES):
            if len(line) == MAX_LINE_BYTES:
                raise UsageError(f"{path} has a line of over {MAX_LINE_BYTES:,} bytes, so it is no journal.")
            try:
                entry = _DECODER.decode(line)
            except msgspec.DecodeError, UnicodeError, RecursionError, UsageError:
                damaged += line.endswith(b"\n") and not line.isspace()  # a kill may cut the last line short
                continue
            if isinstance(entry, _Header):
                check_format(entry.format, path)
            else:
                yield entry
    if damaged:
        yield Note(f"{damaged} line(s) of {FOLDER}/{path.name} are damaged and were left out.", lab_fault=True)
