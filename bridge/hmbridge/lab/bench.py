"""One leased phone with the app on it, from the install to putting everything back."""

from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from hdc_wrappers import CommandFailed, Device, HdcError, InstallError
from hmbridge.agent import Agents
from hmbridge.app.agents import AgentSpec
from hmbridge.commands import run_commands
from hmbridge.config import Config
from hmbridge.errors import HarnessLimit, LabFault
from hmbridge.judge import Judge, profile_of
from hmbridge.lab.guards import Guards, too_old
from hmbridge.lab.leases import Lease, Traces
from hmbridge.lab.observer import Observer
from hmbridge.lab.phones import UNKNOWN_MODEL, hdc_for
from hmbridge.lab.recovery import is_lab_trouble, recover
from hmbridge.protocol import DIALECTS
from hmbridge.recording import Header, RecordingWriter
from hmbridge.relay import SYSTEM_BUNDLE
from hmbridge.relay.app_processes import is_running
from hmbridge.relay.process import RelayProcess
from hmbridge.relay.refusals import SYSTEM_ONLY
from hmbridge.session import Session
from hmbridge.target import Target
from hmbridge.trial import Trial
lazy from hdc_wrappers.console import Console

_UNTRUSTED_SIGNATURE = (9568257, 9568322, 9568329)


class Bench:
    """A context manager, used within the lease."""

    def __init__(self, lease: Lease, target: Target, config: Config, observer: Observer) -> None:
        self.target = target
        self.config = config
        self.hdc_commands: deque[str] = deque(maxlen=200)
        self.panics: list[str] = []
        self.console: Console | None = None
        self.phone = lease.phone = Device(hdc_for(config, self._trace), lease.phone.serial)
        self.relay = RelayProcess(lease, target, config, observer)
        self.guards = Guards(self.phone, config.lab, observer, self.keep_awake)
        dialect = DIALECTS[config.app.dialect]
        self.judge = Judge(
            target.agents, dialect=dialect, waivers=config.waivers, device=self.phone.serial, late=observer.late
        )
        self.session = Session(self.relay, self.judge, config, observer.say)
        self.agents = Agents(target.agents, self.session)
        self._lease = lease
        self._observer = observer
        self._awake: ExitStack | None = None
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            self.description = self.phone.describe()
            self._observer.describe(self.phone.serial, self.description)
            self._clear_traces()
            undo.callback(self._let_sleep)
            self.keep_awake()
            undo.callback(self.session.close)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    @property
    def virtual(self) -> bool:
        return is_virtual(self.description.model)

    @property
    def environment(self) -> dict[str, str]:
        """For the user's own commands."""
        return {"HMBRIDGE_SERIAL": self.phone.serial, "HMBRIDGE_BUNDLE": next(iter(self.target.app_bundles), "")}

    @property
    def properties(self) -> dict[str, str]:
        """What every result should name."""
        model = self.description.model or UNKNOWN_MODEL
        return {"device": self.phone.serial, "model": model, "mode": self.config.app.mode}

    def open_console(self, log: Path) -> None:
        if url := self.config.lab.consoles.get(self.phone.serial):
            log.parent.mkdir(parents=True, exist_ok=True)
            self.console = self._undo.enter_context(Console(url, self.config.lab.console_baud, log=log))

    def install(self, setup: Callable[[Device], object] | None = None) -> None:
        """Install the packages, unless the same bytes are there, and run the user's set-up."""
        serial = self.phone.serial
        if self.target.agents and (why := too_old(self.description)):
            raise LabFault(f"{serial}: {why}")
        for bundle, packages in self.target.bundles.items():
            self._observer.say(f"Installing {bundle} on {serial}")
            try:
                self.phone.install(*(package.path for package in packages), reinstall=self.config.reinstall)
            except InstallError as refusal:
                if bundle == SYSTEM_BUNDLE and refusal.code in _UNTRUSTED_SIGNATURE:
                    raise HarnessLimit(f"{serial} refused the system relay ({refusal.code}). {SYSTEM_ONLY}") from None
                raise
        run_commands(self.config.app.setup, self.config, setting="setup", failure=LabFault, env=self.environment)
        if setup:
            setup(self.phone)

    def keep_awake(self) -> None:
        """A phone whose screen is off freezes its apps."""
        self._let_sleep()
        self._lease.traces.kept_awake = True
        self._lease.save()
        try:
            awake = ExitStack()
            awake.enter_context(self.phone.keep_awake())
            self._awake = awake
        except CommandFailed as error:
            self._lease.traces.kept_awake = False
            self._observer.note(f"The screen could not be kept on: {error}", self.phone.serial)

    def prepare(self, agent: AgentSpec | None) -> None:
        """Between tests: take in what came late, and mend the link if it broke. Raises PhoneBroken if it cannot."""
        try:
            self.session.settle()
            if agent and not self.session.link_lost:
                self.session.ready(agent)
        except (LabFault, HdcError) as error:
            if not is_lab_trouble(error):
                raise
        if self.session.link_lost and (agent := agent or self.relay.agent):
            self._observer.say(f"{self.phone.serial}: the relay does not answer. Recovering")
            self._observer.note(f"Recovered by {recover(self, agent)}.", self.phone.serial)

    def begin(self, name: str, recording: Path | None = None) -> Trial:
        trial = Trial(name, RecordingWriter(recording, self.header(name)) if recording else None)
        self.judge.begin(trial)
        self.hdc_commands.clear()
        self.panics = []
        return trial

    def end(self, *, finish_open_turns: bool = True) -> Trial:
        """Close the present test. A lab fault met on the way is in the trial."""
        trial = self.judge.trial
        try:
            with suppress(LabFault, HdcError):
                if finish_open_turns:
                    self.session.finish_open_turns()
                self.session.abandon_open_turns()
                self.session.settle()
        finally:
            trial.close()
        if self.console and (panics := self.console.panics()):
            self.panics = panics
            trial.fault = LabFault(f"{self.phone.serial}: the kernel panicked. The console's log has it.")
        return trial

    def abandon(self) -> None:
        """Close the present test without waiting for anything."""
        self.session.abandon_open_turns()
        self.judge.trial.close()

    def listen_last(self) -> None:
        """Take in what came after the last test."""
        with suppress(LabFault, HdcError):
            self.session.settle()

    def header(self, test: str) -> Header:
        modules = [module for package in self.target.app_packages for module in package.modules]
        return Header(
            test=test,
            device=self.phone.serial,
            model=self.description.model or "",
            mode=self.config.app.mode,
            dialect=self.config.app.dialect,
            virtual=self.virtual,
            debug=any(module.debug for module in modules),
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            agents={name: profile_of(agent) for name, agent in self.target.agents.items()},
        )

    def _trace(self, line: str) -> None:
        self.hdc_commands.append(line)

    def _let_sleep(self) -> None:
        awake, self._awake = self._awake, None
        with suppress(HdcError):  # the lease then keeps the trace, for the next run to clear
            if awake:
                awake.close()
            elif self._lease.traces.kept_awake:  # from a try that the phone's absence cut short
                self.phone.restore_screen_timeout()
            self._lease.traces.kept_awake = False

    def _clear_traces(self) -> None:
        """Undo what a killed run left on this phone, and only that."""
        traces = self._lease.traces
        for local_port, device_port in traces.forwards:
            self.phone.remove_forward(local_port, device_port)
        for bundle, pid in traces.relays:
            if is_running(self.phone, bundle, pid):
                self.phone.stop(bundle)
        if traces.kept_awake:
            with suppress(CommandFailed):
                self.phone.restore_screen_timeout()
        self._lease.traces = Traces()


def is_virtual(model: str | None) -> bool:
    return (model or "").startswith("Virtual")
