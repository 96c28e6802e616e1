"""The walk from hdc to one real request. It stops at the first step that fails."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from statistics import median

from hdc_wrappers import HdcError
from hmbridge.app.agents import AgentSpec
from hmbridge.app.project import is_project
from hmbridge.config import FILE_NAME, AppSettings, Config
from hmbridge.doctor.assumptions import Assumptions, asks_for_nothing
from hmbridge.doctor.checks import Check, Diagnosis, Outcome
from hmbridge.errors import AgentFault, HmbridgeError, LabFault
from hmbridge.lab.bench import Bench, is_virtual
from hmbridge.lab.guards import read_guards, too_old
from hmbridge.lab.observer import Observer
from hmbridge.lab.phones import UNKNOWN_MODEL, Phones, hdc_for, require_answer
from hmbridge.protocol import Exchange
from hmbridge.target import Target, agents_under_test, build_and_find, scenarios_for

_PINGS = 20

Result = tuple[Outcome, str] | tuple[Outcome, str, str]


def examine(config: Config, observer: Observer, show: Callable[[Check], None], screen_off_s: float = 0) -> Diagnosis:
    """`show` gets each step as it ends. The screen is turned off only if `screen_off_s` asks for it."""
    with ExitStack() as held:
        walk = _Walk(config, observer, held)
        diagnosis, stopped = walk.diagnosis, False
        for name, step in walk.steps.items():
            try:
                check = Check(name, "not tried", "") if stopped else Check(name, *step())
            except (HmbridgeError, HdcError) as error:
                check = Check.of_error(name, error)
            stopped = check.outcome in ("FAILED", "not tried")
            if check.outcome == "FAILED":
                walk.assumptions.note_failed(check)
            diagnosis.steps.append(check)
            show(check)
        if not stopped:
            walk.assumptions.try_link(walk.bench, walk.agent, screen_off_s)
        diagnosis.assumptions = walk.assumptions.checks
    return diagnosis


class _Walk:
    bench: Bench
    agent: AgentSpec

    def __init__(self, config: Config, observer: Observer, held: ExitStack) -> None:
        self.diagnosis = Diagnosis(config.app.mode, config.on_virtual)
        self.assumptions = Assumptions(config.app.mode)
        self.steps: dict[str, Callable[[], Result]] = {
            "hdc": self._hdc,
            "trust": self._trust,
            "API level": self._api_level,
            "lock screen": self._lock_screen,
            "packages": self._packages,
            "install": self._install,
            "relay start": self._relay_start,
            "link": self._link,
            "agent": self._agent,
            "request": self._request,
        }
        self._config = config
        self._observer = observer
        self._held = held

    def _hdc(self) -> Result:
        hdc = hdc_for(self._config)
        version, states = hdc.version(), Counter(f"{target.state} ({target.kind})" for target in hdc.targets())
        phones = ", ".join(f"{count} {state}" for state, count in states.items())
        return "ok", f"the server is version {version}; its phones: {phones or 'none'}"

    def _trust(self) -> Result:
        config = self._config
        self._lease = self._held.enter_context(Phones(hdc_for(config), config, self._observer.say).lease())
        require_answer(self._lease.phone)
        self._phone = self._lease.phone.describe()
        self.diagnosis.virtual = is_virtual(self._phone.model)
        facts = f"{self._phone.model or UNKNOWN_MODEL}, {self._phone.os_build or 'unknown system'}"
        return "ok", f"the phone runs commands ({facts})", f"Its serial is {self._lease.phone.serial}."

    def _api_level(self) -> Result:
        if why := too_old(self._phone):
            raise LabFault(f"{self._lease.phone.serial}: {why}")
        level = self._phone.api_level
        return ("unclear", "the phone does not report it") if level is None else ("ok", str(level))

    def _lock_screen(self) -> Result:
        lab = self._config.lab
        guards = {guard: why for guard, why in read_guards(self._phone, lab).items() if guard not in lab.waive_guards}
        if why := guards.pop("locked", ""):
            raise LabFault(f"{self._lease.phone.serial}: {why}: a locked phone starts no app, and may freeze one.")
        unfit = "".join(f"; a run would wait, since {why}" for why in guards.values() if why)
        if self._phone.locked is None:
            return "unclear", f"the phone does not report it{unfit}"
        return "ok", f"{'locked, and that guard is waived' if self._phone.locked else 'unlocked'}{unfit}"

    def _packages(self) -> Result:
        config = self._config
        if not (
            is_project(config.root)
            or (config.root / FILE_NAME).exists()
            or config.app.packages != AppSettings().packages
        ):
            return "not tried", "there is no app here. Run this in a DevEco project, or pass --package"
        self._target = Target.read(build_and_find(config, self._observer.say))
        self._target.require_relay(config)
        agents = agents_under_test(config, self._target.agents.values())
        self.agent = next((agent for agent in agents if scenarios_for(config, agent, virtual=False)), agents[0])
        return "ok", f"{len(self._target.packages)} package(s), {len(self._target.agents)} agent(s)"

    def _install(self) -> Result:
        self.bench = self._held.enter_context(Bench(self._lease, self._target, self._config, self._observer))
        self.bench.install()
        # Before the relay, since where that fails this tells whether extension mode is a way out.
        self.assumptions.try_launch(self.bench.phone, self.agent)
        return "ok", "the phone has this build"

    def _relay_start(self) -> Result:
        self.bench.begin("doctor")
        started = time.monotonic()
        self._listener = self.bench.session.ready(self.agent)
        return self._death() or ("ok", f"in {self._config.app.mode} mode, after {time.monotonic() - started:.1f} s")

    def _link(self) -> Result:
        trips = []
        for _ in range(_PINGS):
            started = time.perf_counter()
            self._listener.synchronize()
            trips.append((time.perf_counter() - started) * 1000)
        if failure := self._death():
            return failure
        summary = f"{_PINGS} round trips, median {median(trips):.1f} ms, longest {max(trips):.1f} ms"
        self.assumptions.settle("link delay", "ok", f"{summary}; no agent timing includes it")
        return "ok", summary

    def _agent(self) -> Result:
        self.bench.session.listen(self.agent, 0)
        if failure := self._death() or self._failure():
            return failure
        self.assumptions.note_connected()
        return "ok", "it was made and took a connection", f"It is {self.agent.id}."

    def _request(self) -> Result:
        agent = self.bench.agents[self.agent.id]
        scenarios = scenarios_for(self._config, self.agent, virtual=False)
        turn = agent.conversation().start(scenarios[0].say[0]) if scenarios else agent.send_raw(asks_for_nothing(agent))
        try:
            turn.finish()
        except AgentFault:
            if not self.bench.judge.trial.failures:
                raise
        if fault := self.bench.end().fault:
            raise fault
        if failure := self._failure(waived_too=bool(scenarios) and not turn.answered):
            return failure
        if not turn.answered:
            return "unclear", f"it ignored a request that asks for nothing. Write a scenario in {FILE_NAME}"
        if scenarios and (turn.error or turn.state == "failed"):
            return "FAILED", f"a scenario's first message ended in {_ending(turn)}", _why_it_failed(turn)
        self.assumptions.note_answered(self._target, self.agent, turn)
        asked = "a scenario's first message" if scenarios else "a request that asks for nothing"
        return "ok", f"{asked} got {_ending(turn)}, with the first frame after {turn.first_frame_ms:.1f} ms"

    def _death(self) -> Result | None:
        """Waits on a dead or stuck process return at once, and so look like success."""
        return self._failure(waived_too=True) if self._listener.unfit else None

    def _failure(self, *, waived_too: bool = False) -> Result | None:
        findings = self.bench.judge.trial.findings
        if failures := [found for found in findings if found.fails or (waived_too and found.severity == "error")]:
            rules = ", ".join(dict.fromkeys(finding.rule for finding in failures))
            return "FAILED", f"the agent broke a rule: {rules}", "\n\n".join(map(str, failures))
        return None


def _ending(turn: Exchange) -> str:
    return f"error {turn.error.code}" if turn.error else turn.state.name if turn.state else "an answer"


def _why_it_failed(turn: Exchange) -> str:
    said = turn.error.message if turn.error else turn.text
    return f'The agent said "{said}". Look at its log, and try the message in `hmbridge chat`.'
