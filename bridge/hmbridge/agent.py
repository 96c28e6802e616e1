"""An agent on a phone, as a test sees it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hmbridge.app.agents import AgentSpec
from hmbridge.calls import Call
from hmbridge.conversation import Content, Conversation, Turn, raise_failures
from hmbridge.errors import UsageError
from hmbridge.protocol import RULES, Frame, Op, Part
from hmbridge.protocol.parts import text_of
from hmbridge.questions import Questions
from hmbridge.reach import Reach
from hmbridge.session import Session
from hmbridge.target import scenarios_for
from hmbridge.text import nearest


class Agent:
    def __init__(self, spec: AgentSpec, session: Session) -> None:
        self.spec = spec
        self.id = spec.id
        self.session = session
        self.reach = Reach(session, spec)
        self.questions = Questions(scenarios_for(session.config, spec, virtual=False))

    def __repr__(self) -> str:
        return f"<Agent {self.id}>"

    @property
    def card(self) -> dict[str, Any]:
        """The agent's card, as the phone stores it."""
        return self.spec.card

    @property
    def unasked(self) -> list[Frame]:
        """The latest frames that answered no request."""
        return list(self.session.judge.checkers[self.id].unasked)

    def supports(self, op: Op) -> bool:
        """Whether the dialect under test has such a request."""
        return self.session.dialect.supports(op)

    def conversation(self) -> Conversation:
        return Conversation(self)

    def afresh(self) -> Conversation:
        """A conversation whose first message cannot be taken for a yes."""
        self.leave_question()
        return self.conversation()

    def leave_question(self) -> None:
        """Disconnect if a question is open and the agent may have one context for all conversations."""
        if self.questions.may_mistake:
            self.disconnect()

    def say(self, *content: Content) -> Turn:
        """One message in a conversation of its own."""
        __tracebackhide__ = True
        return self.conversation().say(*content)

    def send(
        self, op: Op, *, parts: Sequence[Part] = (), task_id: str | None = None, context_id: str | None = None
    ) -> Turn:
        """Send one request with the ids given, right or wrong. Returns at once."""
        __tracebackhide__ = True
        return Turn(self, self.call(op, parts=parts, task_id=task_id, context_id=context_id))

    def send_raw(self, text: str) -> Turn:
        """Send any string at all. Returns at once."""
        __tracebackhide__ = True
        return Turn(self, self.session.request(self.spec, text))

    def call(
        self, op: Op, *, parts: Sequence[Part] = (), task_id: str | None = None, context_id: str | None = None
    ) -> Call:
        __tracebackhide__ = True
        self.reach.check(text_of(parts))
        if op in (Op.STREAM, Op.SEND) and (task_id or context_id):
            later = (part.text if part.text is not None else repr(part) for part in parts)
            self.session.judge.trial.later_messages.update(filter(None, later))
        raw = self.session.dialect.request(op, self.id, parts=parts, task_id=task_id, context_id=context_id)
        call = self.session.request(self.spec, raw)
        if op in (Op.STREAM, Op.SEND):
            self.questions.note(call.exchange)
        return call

    def report(self, rule: str, seen: str) -> None:
        """Add a finding that the test has made and the frames do not show. It is waived and stored like any other."""
        self.session.judge.report(RULES[rule].finding(seen, agent=self.id))

    def authorize(self, handshake: str, timeout: float | None = None) -> str | None:
        """Negotiate keys: the agent's reply, or None if it gives none. Neither string reaches any evidence."""
        __tracebackhide__ = True
        known = len(self.session.judge.trial.findings)
        limit = self.session.config.timeouts.first_frame_s
        reply = self.session.authorize(self.spec, handshake, min(timeout or limit, limit))
        raise_failures(self.session.judge.trial.findings[known:])
        return reply

    def listen(self, seconds: float) -> list[Frame]:
        """Stay connected for a while, and return what the agent sent unasked meanwhile."""
        earlier = {id(frame): frame for frame in self.unasked}
        self.session.listen(self.spec, seconds)
        return [frame for frame in self.unasked if id(frame) not in earlier]

    def disconnect(self) -> None:
        """Leave, as Xiaoyi does when the user closes it. The next request connects again."""
        self.session.disconnect(self.spec)

    def restart(self) -> None:
        """End the agent's process, so that the next request is a cold start."""
        if self.session.warm:
            self.session.restart(self.spec)


class Agents(Mapping[str, Agent]):
    """All the agents in the packages, by id."""

    def __init__(self, specs: Mapping[str, AgentSpec], session: Session) -> None:
        self._agents = {name: Agent(spec, session) for name, spec in specs.items()}

    def __getitem__(self, name: str) -> Agent:
        if name not in self._agents:
            raise KeyError(f"The app has no agent `{name}`. {nearest(name, self._agents)}")
        return self._agents[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._agents)

    def __len__(self) -> int:
        return len(self._agents)

    def with_skill(self, id_or_tag: str) -> Agent:
        """The one agent whose card offers this skill, as the system would match it to a request."""
        able = [
            agent
            for agent in self._agents.values()
            if any(id_or_tag == skill["id"] or id_or_tag in skill["tags"] for skill in agent.spec.skills)
        ]
        if len(able) != 1:
            names = ", ".join(agent.id for agent in able) or "none"
            raise UsageError(f"Exactly one card should have the skill or tag {id_or_tag!r}; these do: {names}.")
        return able[0]
