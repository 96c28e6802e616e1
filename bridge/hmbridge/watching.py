"""Following Xiaoyi's own conversation with an app's agents, through each life of the extension's process.

Nothing here starts, drives or stops the agent. What the link fails to bring is a lab fault, never the agent's.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from hdc_wrappers import HdcError, HdcTimeout
from hmbridge.app.agents import AgentSpec
from hmbridge.errors import HarnessLimit, LabFault
from hmbridge.lab.bench import Bench
from hmbridge.protocol import Event, Exchange, Kind
from hmbridge.relay.app_processes import extension_is_running, is_running
from hmbridge.relay.launchers import Announcement, Watching
from hmbridge.relay.link import Link, LinkLost, Pong
from hmbridge.relay.process import REDIAL_S
from hmbridge.waiting import poll

_GLANCE_S = 0.1
_PING_EVERY_S = 0.5
_MOST_MISSES = 5
_EXIT_S = 0.5  # a process closes its sockets just before it leaves the list


class _Absent(LabFault):
    """No relay has announced itself yet."""


class _Glancing(Watching):
    """Xiaoyi may stay away for hours, and the caller must be free to stop meanwhile."""

    def announcement(self, timeout: float) -> Announcement:
        with suppress(HdcTimeout):
            self._hear(0 if self._newest else _GLANCE_S)
        if self._newest is None:
            raise _Absent
        return super().announcement(timeout)


class Watcher:
    """Feeds the bench's judge. `say` is told of each lab fault as it happens."""

    def __init__(self, bench: Bench, agent: AgentSpec, say: Callable[[str], None]) -> None:
        self.turns = 0  # that have ended
        self.faults = 0
        self._bench = bench
        self._relay = bench.relay
        self._timeouts = bench.config.timeouts
        self._agent = agent
        self._say = say
        self._looking = False
        self._last_spoken_to = agent.id
        self._heard_ns: dict[tuple[str, Exchange], int] = {}  # the open turns
        self._reset()

    def _reset(self) -> None:
        self._followed: set[str] = set()  # agents of which this link has brought a request or a connection
        self._overdue: set[Exchange] = set()
        self._missed = 0  # tries to attach that failed since the last link
        self._backlog = True  # until the first pong, events are those that the relay kept for us
        self._backlog_cut = False
        self._crashed = False
        self._pinged = False
        self._heard_at = time.monotonic()

    def conversation_under_way(self) -> bool:
        """Whether Xiaoyi is talking to a build that can be watched."""
        if not extension_is_running(self._bench.phone, self._agent.bundle):
            return False
        link = poll(self._attach, REDIAL_S, longest_pause=0)
        if link and link.hello.xiaoyi:
            return True
        self._let_go()
        return False

    def run(self, stop: Callable[[], object]) -> None:
        """Watch until told to stop, then take in what the relay has numbered so far."""
        try:
            while not stop():
                if link := self._relay.link or self._attach():
                    self._listen(link, stop)
            if link := self._relay.link:
                deadline = time.monotonic() + REDIAL_S
                self._listen(link, lambda: not self._pinged or time.monotonic() > deadline)
        except LabFault, HdcError:
            self.faults += 1
            self._mark_lost("the phone or its relay could not be reached")
            raise
        self._drop_turns(Kind.DISCONNECTED, "host")  # it is we who leave, so an open turn is nobody's fault

    def look(self) -> None:
        """Start reading the log, so that no announcement is missed from now on."""
        if not self._looking:
            self._attach()

    def _attach(self) -> Link | None:
        looking, self._looking = self._looking, True
        try:
            link = self._relay.dial() if looking else self._relay.start(self._agent, _Glancing)
            link.send("watch")
        except _Absent:
            return None
        except HarnessLimit:
            raise
        except LabFault as fault:
            self._let_go()
            self._missed += 1
            if self._missed == _MOST_MISSES:
                raise
            self._fault(f"The extension ran, but could not be watched: {fault}")
            return None
        self._reset()
        return link

    def _let_go(self) -> None:
        self._relay.stop()  # we did not start it, so this only hangs up
        self._looking = False

    def _listen(self, link: Link, stop: Callable[[], object]) -> None:
        next_ping = 0.0
        try:
            while True:
                if not self._pinged and time.monotonic() >= next_ping:
                    link.send("ping")
                    self._pinged, next_ping = True, time.monotonic() + _PING_EVERY_S
                if stop():
                    return
                self._step(link)
        except LinkLost as lost:
            self._explain_loss(link, lost)
            if self._crashed:
                self._let_go()  # the next process's end must not be put down to this one's crash report
            else:
                self._relay.hang_up()

    def _step(self, link: Link) -> None:
        message = link.receive(_GLANCE_S)
        if message is None and self._heard_ns and time.monotonic() - self._heard_at > self._timeouts.blocked_s:
            # An idle process has been frozen, and may yet be thawed. If the link is back, it was hdc that stalled.
            if self._relay.holds_its_thread(self._agent) and (message := link.receive(0)) is None:
                self._drop_turns(Kind.BLOCKED, f"{self._timeouts.blocked_s:g}")
            self._heard_at = time.monotonic()
        if message is not None:
            self._heard_at = time.monotonic()
        if isinstance(message, Pong):
            self._take_pong(message)
        elif isinstance(message, Event) and message.watched:
            self._take(message)

    def _take(self, event: Event) -> None:
        event.agent = event.agent or self._last_spoken_to
        if event.kind is Kind.OVERFLOW and self._backlog and not self._backlog_cut:
            self._backlog_cut = True
            self._followed.clear()
            self._lose("Xiaoyi talked for longer than the relay can remember before the watch began")
        if self._backlog and self._backlog_cut:
            return
        if event.kind in (Kind.CONNECTED, Kind.REQUEST):
            self._followed.add(event.agent)
            self._last_spoken_to = event.agent
        elif event.kind is Kind.FRAME and event.agent not in self._followed:
            return  # it answers a request that we never saw, and would pass for unasked
        elif event.kind is Kind.LIMIT:
            self._fault(f"{event.agent} needs what this phone cannot give it, which is not its fault: {event.raw}")
        self._feed(event)

    def _feed(self, event: Event) -> None:
        exchange = self._bench.judge.feed(event)
        self._crashed = self._crashed or event.kind is Kind.CRASH
        if exchange and (event.kind is Kind.REQUEST or (event.agent, exchange) in self._heard_ns):
            self._heard_ns[event.agent, exchange] = event.phone_ns or 0
        for turn in [turn for turn in self._heard_ns if turn[1].ended]:
            del self._heard_ns[turn]
            self.turns += 1

    def _take_pong(self, pong: Pong) -> None:
        """A pong follows all that was numbered before it. It takes two, so that a thawed process can catch up."""
        self._pinged = self._backlog = False
        was_overdue, self._overdue = self._overdue, set()
        for (agent, exchange), heard_ns in list(self._heard_ns.items()):
            limit_s = self._timeouts.idle_s if exchange.answered else self._timeouts.first_frame_s
            if pong.phone_ns - heard_ns > limit_s * 1e9:
                self._overdue.add(exchange)
                if exchange in was_overdue:
                    self._feed(Event(Kind.TIMEOUT, agent, f"{limit_s:g}", exchange.seq, watched=True))

    def _explain_loss(self, link: Link, lost: LinkLost) -> None:
        def gone() -> bool:
            return not is_running(self._bench.phone, self._agent.bundle, link.hello.pid)

        if not poll(gone, _EXIT_S):
            self._lose(str(lost))
        elif self._heard_ns and (crash := self._relay.crash_log()):
            self._drop_turns(Kind.CRASH, crash.text)
        elif self._heard_ns:
            self._lose("the extension's process ended before the rest of the turn had come over the link")
        for agent in self._followed:  # the next process knows none of this one's tasks
            self._feed(Event(Kind.DISCONNECTED, agent, "host", watched=True))

    def _mark_lost(self, why: str) -> None:
        """A limit ends the open turns with no finding, and makes the recording's report a lab fault."""
        for agent in {agent for agent, _ in self._heard_ns} or {self._last_spoken_to}:
            self._feed(Event(Kind.LIMIT, agent, f"a link that brings the whole conversation ({why})", watched=True))

    def _lose(self, why: str) -> None:
        self._fault(f"Part of the conversation may be missing, which is not the agent's fault: {why}.")
        self._mark_lost(why)

    def _fault(self, text: str) -> None:
        self.faults += 1
        self._say(text)

    def _drop_turns(self, kind: Kind, raw: str) -> None:
        for agent in {agent for agent, _ in self._heard_ns}:
            self._feed(Event(kind, agent, raw, watched=True))
