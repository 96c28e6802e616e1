"""Listening on the link, and telling a quiet agent from a stuck one, a dead one and a dead link."""

import time
from collections.abc import Callable

from hmbridge.app.agents import AgentSpec
from hmbridge.config import Timeouts
from hmbridge.errors import LabFault
from hmbridge.protocol import Event, Kind
from hmbridge.relay.link import Link, LinkLost, Message, Op, Pong, Refusal
from hmbridge.relay.process import RelayProcess
from hmbridge.relay.refusals import explain

Condition = Callable[[], object]

# After these the agent's process is gone or cannot be trusted with another request.
FATAL = frozenset({Kind.CRASH, Kind.BLOCKED, Kind.OVERFLOW, Kind.LIMIT})
_FRAME = Kind.FRAME
_SECOND_LOOK_S = 0.05
_GLANCE_S = 0.1  # a condition can turn true with no event, as when the user presses Ctrl-C in `chat`


class Listener:
    """Serves one link. Every loop here also ends when the process is `unfit`."""

    def __init__(
        self, relay: RelayProcess, link: Link, agent: AgentSpec, timeouts: Timeouts, take: Callable[[Event], None]
    ) -> None:
        self.link = link
        self.agent = agent  # the one last spoken to
        self.unfit = False
        self.xiaoyi = set(link.hello.xiaoyi)  # the agents that Xiaoyi is connected to
        self._relay = relay
        self._timeouts = timeouts
        self._take = take
        self._ping_every_s = min(1, timeouts.first_frame_s / 2, timeouts.idle_s / 2)
        self._pings_out = 0
        self._quiet_since = 0.0
        self._pong: Pong | None = None
        self._connected: set[str] = set()

    def send(self, op: Op, payload: str = "") -> None:
        try:
            self.link.send(op, self.agent.id, payload)
        except LinkLost as lost:
            self._explain_loss(lost)

    def connect(self) -> None:
        self.send("connect")
        self.synchronize()

    def listen(self, until: Condition, deadline: Callable[[], int] | None = None) -> bool:
        """Listen until the condition holds, or return False once the phone's clock is past the deadline.

        Only a pong can show that: it comes after all that the relay has numbered, so nothing is merely on its way.
        It takes two, so that a process that was frozen gets a moment to catch up.
        """
        overdue, self._pong = False, None
        next_ping = time.monotonic() + self._ping_every_s
        while not (self.unfit or until()):
            if self.link.unread:
                self._take_next(0)
            else:
                if (now := time.monotonic()) >= next_ping:
                    self._ping()
                    next_ping = now + self._ping_every_s
                self._step(min(next_ping - now, _GLANCE_S))
            if self._pong is not None and deadline is not None:
                was_overdue, overdue, self._pong = overdue, self._pong.phone_ns >= deadline(), None
                if overdue and was_overdue:
                    return False
                if overdue:
                    next_ping = time.monotonic() + _SECOND_LOOK_S
        return True

    def listen_for(self, seconds: float, until: Condition = bool) -> None:
        end = time.monotonic() + seconds
        while not (self.unfit or until()) and (left := end - time.monotonic()) > 0:
            if not self._step(min(left, self._ping_every_s)) and left > self._ping_every_s:
                self._ping()

    def synchronize(self) -> None:
        """Return once all earlier commands have run and all their events are here."""
        self._ping(always=True)
        while self._pings_out and not self.unfit:
            self._step(self._ping_every_s)

    def _ping(self, *, always: bool = False) -> None:
        if not self._pings_out:
            self._quiet_since = time.monotonic()
        if always or not self._pings_out:
            self._pings_out += 1
            self.send("ping")

    def _step(self, timeout: float) -> bool:
        heard = self._take_next(timeout)
        if not heard and self._pings_out and time.monotonic() - self._quiet_since > self._patience_s:
            self._explain_stall()
        return heard

    def _take_next(self, timeout: float) -> bool:
        try:
            message = self.link.receive(timeout)
        except LinkLost as lost:
            self._explain_loss(lost)
            return True
        if message is not None:
            self._quiet_since = time.monotonic()
            self._dispatch(message)
        return message is not None

    @property
    def _patience_s(self) -> float:
        # A ping waits its turn behind a real connect, for which the platform allows a new process 20 s.
        connecting = self.link.hello.mode == "system" and self.agent.id not in self._connected
        return max(self._timeouts.blocked_s, self._timeouts.relay_s if connecting else 0)

    def _dispatch(self, message: Message) -> None:
        if type(message) is Event and message.kind is _FRAME and not message.watched:  # nearly all are
            self._take(message)
        elif isinstance(message, Event):
            _follow(message, self.xiaoyi if message.watched else self._connected)
            if not message.watched:
                self.unfit = self.unfit or message.kind in FATAL
                self._take(message)
        elif isinstance(message, Pong):
            self._pings_out -= 1
            self._pong = message
        elif isinstance(message, Refusal):
            raise explain(message, self._relay.phone.serial)

    def _explain_stall(self) -> None:
        waited = f"{self._patience_s:g}"
        if not self._relay.holds_its_thread(self.agent):
            self._explain_loss(LinkLost(f"the relay has not answered for {waited} s, and the agent is not at work"))
        # If it was hdc that stalled, the phone could be asked only once that was over, and the link is back too.
        elif not self._take_next(0):
            self._dispatch(Event(Kind.BLOCKED, self.agent.id, waited))

    def _explain_loss(self, lost: LinkLost) -> None:
        """A process that left a crash report died by its own doing. Anything else is the lab's fault."""
        serial = self._relay.phone.serial
        if crash := self._relay.crash_log():
            self._dispatch(Event(Kind.CRASH, self.agent.id, crash.text))
            return
        raise LabFault(f"{serial}: {lost}. Check the cable and that the screen is on, or run `hmbridge doctor`.")


def _follow(event: Event, connected: set[str]) -> None:
    if event.kind is Kind.CONNECTED:
        connected.add(event.agent)
    elif event.kind is Kind.DISCONNECTED:
        connected.discard(event.agent)
