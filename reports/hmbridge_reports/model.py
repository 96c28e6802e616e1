"""The shape of results.json. Keys may be added under format 1, with a default; none may change its meaning."""

from typing import Annotated, Literal, NamedTuple

import msgspec

from hmbridge.errors import AgentFault, LabFault
from hmbridge.protocol import METRICS, Finding, Moment
from hmbridge_reports.journal import FORMAT, AppInfo, Budget, Milliseconds, Note, PhoneInfo, TestResult

Verdict = Literal["passed", "failed", "lab-fault"]
EXIT_STATUS: dict[Verdict, int] = {"passed": 0, "failed": AgentFault.exit_status, "lab-fault": LabFault.exit_status}


class Place(NamedTuple):
    """One turn of one scenario on one phone."""

    agent: str
    scenario: str
    turn: int
    device: str


class _Placed(msgspec.Struct):
    device: str
    agent: str
    scenario: str
    turn: int

    @property
    def place(self) -> Place:
        return Place(self.agent, self.scenario, self.turn, self.device)


class Series(_Placed):
    metric: str
    samples_ms: list[Milliseconds]  # of the turns that succeeded
    failures: Annotated[int, msgspec.Meta(ge=0, le=1_000_000)] = 0
    tests: list[str] = []  # those that measured it


class Timeline(msgspec.Struct):
    total_ms: float
    moments: list[Moment]


class TurnDetail(_Placed):
    """What a turn's series do not hold: the link's cost, and the frames of two of its samples."""

    link_ms: list[float] = []
    typical: Timeline | None = None
    slowest: Timeline | None = None


class Provenance(msgspec.Struct, kw_only=True):
    started: str = ""
    hosts: list[str] = []
    hmbridge_version: str = ""
    mode: str = ""
    dialect: str = ""
    virtual: bool = False
    apps: list[AppInfo] = []
    phones: list[PhoneInfo] = []  # each different reading of each phone
    run_ids: list[str] = []
    derived: bool = False  # written by `hmbridge report` from runs that lie elsewhere

    def models(self) -> dict[str, str]:
        return {phone.serial: phone.model for phone in self.phones if phone.model}


class Results(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    verdict: Verdict
    complete: bool = True
    provenance: Provenance = msgspec.field(default_factory=Provenance)
    budgets: list[Budget] = []
    budgets_due: bool = False
    waivers: dict[str, str] = {}
    findings: list[Finding] = []  # those of the tests too, each naming its test
    notes: list[Note] = []
    tests: list[TestResult] = []
    superseded: list[TestResult] = []  # attempts that a lab fault spoiled, of tests that ran again
    series: list[Series] = []
    turns: list[TurnDetail] = []

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.verdict]


def metric_rank(metric: str) -> tuple[int, str]:
    """Ours in the order that they happen, then users' own."""
    return (METRICS.index(metric) if metric in METRICS else len(METRICS), metric)
