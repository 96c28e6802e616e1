"""Laying each event to its agent's rules, and to the test that it belongs to."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hmbridge.app.agents import AgentSpec
from hmbridge.protocol import AgentProfile, Checker, Dialect, Event, Exchange, Finding, Kind
from hmbridge.recording import append_event
from hmbridge.trial import Trial

KEPT_EXCHANGES = 20
_REQUEST = Kind.REQUEST  # every frame passes here, and an enum's members are slow to reach


def profile_of(agent: AgentSpec) -> AgentProfile:
    return AgentProfile(agent.streaming, agent.bundle, agent.ui_abilities)


class Judge:
    def __init__(
        self,
        agents: Mapping[str, AgentSpec],
        *,
        dialect: Dialect | None,
        waivers: Mapping[str, str],
        device: str,
        late: Callable[[Finding], None],
    ) -> None:
        self.trial = Trial()
        self.on_event: Callable[[Event, Exchange | None], None] | None = None
        self.on_finding: Callable[[Finding], None] | None = None
        self.checkers = {
            name: Checker(self._file, agent=name, dialect=dialect, profile=profile_of(agent), waivers=waivers)
            for name, agent in agents.items()
        }
        self._waivers = waivers
        self._device = device
        self._late = late
        self._recordings: dict[str, Path] = {}
        self._probed: str | None = None

    def begin(self, trial: Trial) -> None:
        self.trial = trial
        if trial.recording:
            self._recordings[trial.name] = trial.recording.path
        for checker in self.checkers.values():
            checker.test = trial.name

    def feed(self, event: Event, *, more_at_hand: bool = False) -> Exchange | None:
        checker = self.checkers.get(event.agent)
        exchange = checker.feed(event) if checker else None
        if event.agent != self._probed:
            self._record(event, exchange, more_at_hand)
        if self.on_event:
            self.on_event(event, exchange)
        return exchange

    def report(self, finding: Finding) -> Finding:
        """Add a finding that no single frame shows to the present test."""
        finding.test, finding.waived = self.trial.name, self._waivers.get(finding.rule, "")
        self._file(finding)
        if finding.rule != "other-dialect":  # the recording's header tells that
            self._record(Event(Kind.FINDING, finding.agent, f"{finding.rule} {finding.message}"), None, False)
        return finding

    @contextmanager
    def off_the_record(self, agent: str) -> Iterator[None]:
        """For probes of our own, whose answers are no verdict on the agent."""
        checker, self.checkers[agent] = self.checkers[agent], Checker(lambda _: None)
        on_event, self.on_event, self._probed = self.on_event, None, agent
        try:
            yield
        finally:
            self.checkers[agent], self.on_event, self._probed = checker, on_event, None

    def _record(self, event: Event, exchange: Exchange | None, more_at_hand: bool) -> None:
        trial = self.trial
        test = exchange.test if exchange else trial.name
        if test != trial.name or trial.over:
            if test in self._recordings:
                append_event(self._recordings[test], event)
        elif trial.recording:
            trial.recording.write(event, more_at_hand=more_at_hand and not (exchange and exchange.ended))
        if event.kind is _REQUEST and exchange and len(trial.exchanges) < KEPT_EXCHANGES:
            trial.exchanges.append(exchange)

    def _file(self, finding: Finding) -> None:
        finding.device = self._device
        if finding.test == self.trial.name and not self.trial.over:
            self.trial.findings.append(finding)
        else:
            self._late(finding)
        if self.on_finding:
            self.on_finding(finding)
