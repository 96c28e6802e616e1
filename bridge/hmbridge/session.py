"""The traffic with one phone's agents: requests out, and waits for what answers them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from hdc_wrappers import HdcError
from hmbridge.app.agents import AgentSpec
from hmbridge.calls import Call, Calls
from hmbridge.config import Config
from hmbridge.errors import AgentFault, HarnessLimit, LabFault
from hmbridge.judge import Judge
from hmbridge.protocol import DIALECTS, RULES, Event, Kind, Op
from hmbridge.relay.link import Link
from hmbridge.relay.listener import FATAL, Condition, Listener
from hmbridge.relay.process import RelayProcess
from hmbridge.relay.refusals import ONLY_WITH_XIAOYI, NotRunning

# `aa start` returns before the platform has made the agent, which it is given 10 s for.
_once_created = Retrying(
    retry=retry_if_exception_type(NotRunning), stop=stop_after_delay(10), wait=wait_fixed(0.1), reraise=True
)
_FRAME = Kind.FRAME  # quicker to reach
_GIVEN_UP = ("silence", "no-ending", "flood", "blocking-returned-early")
_OTHER_MODE = {
    "hosted": 'Try mode "extension", or prepare it in HmbridgeSetup.ets.',
    "extension": 'Try mode "system" on a board.',
    "system": 'Try mode "extension".',
}


class Session:
    def __init__(self, relay: RelayProcess, judge: Judge, config: Config, say: Callable[[str], None]) -> None:
        self.config = config
        self.dialect = DIALECTS[config.app.dialect]
        self.judge = judge
        self.secrets: set[str] = set()
        self.warm = False  # whether an agent has been made in the relay's process
        self._relay = relay
        self._say = say
        self._listener: Listener | None = None
        self._calls = Calls(judge)
        self._auth_reply: str | None = None
        self._out_of_reach: HarnessLimit | None = None
        self._stillborn: dict[str, str] = {}  # each agent that died before its relay could start, and how
        self._may_run_on = False  # we gave up on something that the agent may still be doing

    @property
    def link_lost(self) -> bool:
        agent = self._relay.agent
        return self._relay.link is None and agent is not None and agent.id not in self._stillborn

    def restart(self, agent: AgentSpec) -> Listener:
        """Give the agent a new process."""
        if agent.id in self._stillborn:  # finding that out took a whole time-out
            raise AgentFault(self._stillborn[agent.id])
        with self._noting_faults():
            self._relay.stop(force=self.warm and not self._xiaoyi_is_there)
            self.warm = False
            try:
                return self.adopt(self._relay.start(agent), agent)
            except LabFault as fault:
                unexplained = self.config.app.mode == "extension" and not isinstance(fault, HarnessLimit)
                if not (unexplained and (report := self._relay.unwitnessed_crash(agent))):
                    raise
        self._stillborn[agent.id] = f"{agent.bundle} crashed while its agents were being made:\n{report}"
        raise AgentFault(self._stillborn[agent.id])

    def adopt(self, link: Link, agent: AgentSpec) -> Listener:
        """Use a new link. Whatever was connected over the old one is gone."""
        self._calls.drop_all()
        self._may_run_on = False
        self._listener = Listener(self._relay, link, agent, self.config.timeouts, self._take)
        return self._listener

    def ready(self, agent: AgentSpec) -> Listener:
        """The listener of a relay that may drive this agent now, started if need be."""
        if self._out_of_reach:
            raise self._out_of_reach
        listener = self._fit_listener()
        if listener is None or not self._relay.reaches(agent):
            listener = self.restart(agent)
        listener.agent = agent
        if self.config.app.mode == "extension" and (listener.xiaoyi or agent.id not in self._calls.connected):
            with self._noting_faults():
                self._enter_extension(listener)
        return listener

    def request(self, agent: AgentSpec, raw: str) -> Call:
        """Hand a string to the agent, and return once the relay has said when it did."""
        with self._noting_faults():
            listener, self.warm = self.ready(agent), True
            self._calls.expect_echo(agent, raw)
            try:
                listener.send("send", raw)
                return self._await_echo(listener)
            finally:
                self._calls.expect_no_echo()

    def wait(
        self, call: Call, until: Condition = bool, *, first_frame_s: float | None = None, turn_s: float | None = None
    ) -> None:
        """Listen until the exchange ends or the condition holds. The two limits can only shorten the settings'."""
        exchange, limits, listener = call.exchange, self.config.timeouts, self._fit_listener()
        if exchange.ended or listener is None:
            return
        first_s = limits.idle_s if exchange.request.op is Op.SEND else limits.first_frame_s  # its one frame is its last
        limits_s = (min(first_frame_s or inf, first_s), limits.idle_s, min(turn_s or inf, limits.turn_s))
        with self._noting_faults():
            listener.agent = call.agent
            if not listener.listen(lambda: exchange.ended or until(), lambda: call.limit(*limits_s)[0]):
                self._give_up(call, listener, call.limit(*limits_s)[1])
        if exchange.findings and (exchange.answered or exchange.request.prompt):
            self._may_run_on |= any(finding.rule in _GIVEN_UP for finding in exchange.findings)

    def authorize(self, agent: AgentSpec, handshake: str, timeout: float) -> str | None:
        with self._noting_faults():
            listener, self.warm, self._auth_reply = self.ready(agent), True, None
            self.secrets.add(handshake)
            listener.send("auth", handshake)
            listener.synchronize()
            listener.listen_for(timeout, until=lambda: self._auth_reply is not None)
        return self._auth_reply

    def listen(self, agent: AgentSpec, seconds: float, until: Condition = bool) -> None:
        """Connect if need be, and take in whatever comes."""
        with self._noting_faults():
            listener, self.warm = self.ready(agent), True
            listener.connect()
            listener.listen_for(seconds, until)
            listener.synchronize()

    def disconnect(self, agent: AgentSpec) -> None:
        if agent.id in self._calls.connected and (listener := self._fit_listener()):
            with self._noting_faults():
                listener.agent = agent
                listener.send("disconnect")
                listener.synchronize()

    def finish_open_turns(self) -> None:
        for call in self._calls.open:
            self.wait(call)

    def abandon_open_turns(self) -> None:
        """An agent that is still at work for one test must not be heard in the next."""
        if self._listener and (self._calls.open or self._may_run_on):
            self.retire()

    def retire(self) -> None:
        """Have the next request go to a new process."""
        if self._listener:
            self._listener.unfit = True
        self._calls.drop_all()

    def settle(self) -> None:
        """Listen on after the last turn, and make sure that all the relay has numbered so far is here."""
        if listener := self._fit_listener():
            with self._noting_faults():
                if (last_turn_at := self._calls.last_turn_at) is not None:
                    listener.listen_for(last_turn_at + self.config.timeouts.settle_ms / 1000 - time.monotonic())
                listener.synchronize()
        self._calls.last_turn_at = None

    def close(self) -> None:
        if self._xiaoyi_is_there:
            self._relay.leave_running()
        self._relay.stop()

    @property
    def _xiaoyi_is_there(self) -> bool:
        return bool(self._listener and self._listener.xiaoyi)

    def _fit_listener(self) -> Listener | None:
        listener = self._listener
        return listener if listener and not listener.unfit and listener.link is self._relay.link else None

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except (LabFault, HdcError) as fault:
            if type(fault) is LabFault:
                self._blame_crash_on_connecting()
            self.judge.trial.fault = self.judge.trial.fault or fault
            self._calls.drop_all()
            if not isinstance(fault, HarnessLimit):
                self._relay.hang_up()
            raise

    def _blame_crash_on_connecting(self) -> None:
        """To a system relay the platform calls that an internal error."""
        listener = self._fit_listener()
        if self.config.app.mode != "system" or listener is None or listener.agent.id in self._calls.connected:
            return
        if report := self._relay.unwitnessed_crash(listener.agent):
            self.retire()
            finding = self.judge.report(RULES["crash"].finding(f"{report}\n", agent=listener.agent.id))
            raise AgentFault(str(finding)) from None

    def _await_echo(self, listener: Listener) -> Call:
        deadline = time.monotonic() + self.config.timeouts.relay_s
        listener.listen(lambda: self._calls.echoed or time.monotonic() > deadline)
        if self._calls.echoed is None and self.judge.trial.failures:  # it crashed on connecting
            raise AgentFault(str(self.judge.trial.failures[-1]))
        if self._calls.echoed is None:
            raise LabFault(f"{self._relay.phone.serial}: the relay did not deliver a request. Run `hmbridge doctor`.")
        return self._calls.echoed

    def _enter_extension(self, listener: Listener) -> None:
        limit, serial = self.config.lab.wait_s, self._relay.phone.serial
        try:
            if listener.xiaoyi:
                self._say(
                    f"{serial}: Xiaoyi is connected to the app. Close that conversation. Waiting up to {limit:g} s"
                )
                listener.listen_for(limit, until=lambda: not listener.xiaoyi)
            _once_created(listener.connect)
        except LabFault:
            if not self._relay.opened_by_user or listener.xiaoyi:
                raise
            # Asking the user to open it again would only end the same way.
            self._out_of_reach = HarnessLimit(f"{serial}: the agent ended when Xiaoyi left. {ONLY_WITH_XIAOYI}")
            raise self._out_of_reach from None

    def _give_up(self, call: Call, listener: Listener, waited_s: float) -> None:
        # A relay in a process of its own answers pings even while the agent holds its thread.
        if self.config.app.mode == "system" and self._relay.holds_its_thread(call.agent):
            listener.unfit = True
            self._take(Event(Kind.BLOCKED, call.agent.id, f"{waited_s:g}"))
        else:
            self._take(Event(Kind.TIMEOUT, call.agent.id, f"{waited_s:g}", call.exchange.seq))

    def _take(self, event: Event) -> None:
        kind = event.kind
        if kind is _FRAME:
            self._calls.take_frame(event, self._relay.link)
        elif kind is Kind.REQUEST:
            self._calls.take_echo(event)
        elif kind in FATAL or (kind is Kind.DISCONNECTED and event.raw != "host"):
            self._take_fatal(event)
        else:
            self._calls.take_other(event)
            if kind is Kind.AUTH_REPLY:
                self._auth_reply = event.raw
                self.secrets.add(event.raw)

    def _take_fatal(self, event: Event) -> None:
        assert self._listener is not None
        event.agent = event.agent or self._listener.agent.id
        if event.kind is Kind.DISCONNECTED and (report := self._relay.unwitnessed_crash(self._listener.agent)):
            event.kind, event.raw = Kind.CRASH, report
        self._calls.stand_in_for_echo()
        self.judge.feed(event)
        self.retire()
        if event.kind is Kind.LIMIT:
            # What the virtual phone lacks, it lacks in every mode, and it gives its own advice.
            advice = "" if "virtual phone" in event.raw else f"\n{_OTHER_MODE[self.config.app.mode]}"
            raise HarnessLimit(
                f"{self._relay.phone.serial}: {event.agent} needs what this phone or mode cannot give it, which is no "
                f"fault of the agent's: {event.raw}{advice}"
            )
