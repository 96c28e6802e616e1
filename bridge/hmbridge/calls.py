"""The requests that are under way, and the connections that they went over."""

import time
from dataclasses import dataclass

from hmbridge.app.agents import AgentSpec
from hmbridge.judge import Judge
from hmbridge.protocol import Event, Exchange, Kind
from hmbridge.relay.link import Link


@dataclass(slots=True)
class Call:
    """A request, with the times that decide when to give up on it."""

    agent: AgentSpec
    exchange: Exchange
    started_ns: int  # on the phone's clock
    heard_ns: int
    sent_ns: int  # on ours
    link_ms: float | None = None  # what the first frame's round trip took beyond the agent's own time

    def limit(self, first_frame_s: float, idle_s: float, turn_s: float) -> tuple[int, float]:
        """The nearest deadline on the phone's clock, and the time-out that sets it."""
        quiet_s = idle_s if self.exchange.answered else first_frame_s
        return min((self.heard_ns + int(quiet_s * 1e9), quiet_s), (self.started_ns + int(turn_s * 1e9), turn_s))


class Calls:
    """Hands events to the judge, and keeps track of what they open and close."""

    def __init__(self, judge: Judge) -> None:
        self.connected: set[str] = set()
        self.echoed: Call | None = None  # the latest request, once the relay has said when it delivered it
        self.last_turn_at: float | None = None
        self._judge = judge
        self._open: dict[Exchange, Call] = {}
        self._unechoed: tuple[AgentSpec, str, int] | None = None

    @property
    def open(self) -> list[Call]:
        return [call for call in self._open.values() if not call.exchange.ended]

    def expect_echo(self, agent: AgentSpec, raw: str) -> None:
        self.echoed, self._unechoed = None, (agent, raw, time.perf_counter_ns())

    def expect_no_echo(self) -> None:
        self._unechoed = None

    def take_echo(self, event: Event) -> None:
        exchange = self._judge.feed(event)
        if exchange is None or self._unechoed is None:
            return
        (agent, _, sent_ns), started_ns = self._unechoed, event.phone_ns or 0
        self.echoed = Call(agent, exchange, started_ns, started_ns, sent_ns)
        self._open = {call.exchange: call for call in (*self.open, self.echoed)}
        self.connected.add(event.agent)
        self.last_turn_at, self._unechoed = time.monotonic(), None

    def stand_in_for_echo(self) -> None:
        """An agent that never gives its thread back, or dies on connecting, keeps the relay from sending one."""
        if self._unechoed is not None:
            agent, raw, _ = self._unechoed
            self.take_echo(Event(Kind.REQUEST, agent.id, raw))

    def take_frame(self, event: Event, link: Link | None) -> None:
        exchange = self._judge.feed(event, more_at_hand=link is not None and bool(link.unread))
        if exchange is None or (call := self._open.get(exchange)) is None:
            return
        call.heard_ns = event.phone_ns or call.heard_ns
        if call.link_ms is None and event.host_ns:
            call.link_ms = max(0, (event.host_ns - call.sent_ns) - (call.heard_ns - call.started_ns)) / 1e6
        if exchange.ended:
            self.last_turn_at = time.monotonic()
            del self._open[exchange]

    def take_other(self, event: Event) -> None:
        self._judge.feed(event)
        if event.kind is Kind.CONNECTED:
            self.connected.add(event.agent)
        elif event.kind is Kind.DISCONNECTED:
            self.connected.discard(event.agent)

    def drop_all(self) -> None:
        for agent in self.connected:
            self._judge.feed(Event(Kind.DISCONNECTED, agent, "host"))
        self.connected.clear()
        self._open.clear()
