"""Talking to an agent as Xiaoyi does: conversations, and the turns in them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from hmbridge.calls import Call
from hmbridge.errors import AgentFault, UsageError
from hmbridge.protocol import CONTEXT_EXPIRED, Exchange, Finding, Op, Part, TaskState
from hmbridge.session import Session
lazy from hmbridge.agent import Agent

if TYPE_CHECKING:
    _ExchangeFields = Exchange
else:
    _ExchangeFields = object

Content = str | dict[str, Any] | Part


class Limits(TypedDict, total=False):
    """Shorter time-outs than the settings', for one wait."""

    first_frame_s: float
    turn_s: float


def raise_failures(findings: Sequence[Finding]) -> None:
    __tracebackhide__ = True
    if failures := [finding for finding in findings if finding.fails]:
        raise AgentFault("\n\n".join(map(str, failures)))


class Turn(_ExchangeFields):
    """A request and its answer so far. It has all the fields of `Exchange`: `state`, `text`, `first_frame_ms`..."""

    def __init__(self, agent: Agent, call: Call, replay: Callable[[], Call] | None = None) -> None:
        self.replayed = False  # the agent had let the context expire, so the request went again without one
        self._agent = agent
        self._call = call
        self._replay = replay
        self._cancelled = False
        self._considered = False

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            return getattr(self._call.exchange, name)

    def __repr__(self) -> str:
        return repr(self._call.exchange).replace("Exchange", "Turn", 1)

    @property
    def link_ms(self) -> float | None:
        """What the link added to the first frame's round trip. No agent timing includes it."""
        return self._call.link_ms

    @property
    def awaits_answer(self) -> bool:
        """Whether the task has asked something, so that the conversation's next message continues it."""
        return bool(self.state and self.state.suspended) and not self._cancelled

    def finish(self, **limits: Unpack[Limits]) -> Turn:
        """Wait for the end of the turn."""
        __tracebackhide__ = True
        self.wait_until(bool, **limits)
        return self

    def wait_for(self, state: TaskState) -> Turn:
        """Wait until the task has been in this state."""
        __tracebackhide__ = True
        if not self.wait_until(lambda: state in self.states):
            raise AgentFault(f"{self._agent.id} ended the turn without having been {state.name}:\n{self.story}")
        return self

    def wait_until(self, condition: Callable[[], object], **limits: Unpack[Limits]) -> bool:
        """Wait until the condition holds or the turn ends, and tell whether it holds."""
        __tracebackhide__ = True
        self._agent.session.wait(self._call, condition, **limits)
        if self._replay and self.error and self.error.code == CONTEXT_EXPIRED:
            self._call, self._replay, self.replayed = self._replay(), None, True
            return self.wait_until(condition, **limits)
        if self.ended and not self._considered:
            self._considered = True
            self._agent.reach.consider(self._call.exchange)
        raise_failures(self.findings)
        return bool(condition())

    def cancel(self, **limits: Unpack[Limits]) -> Turn:
        """Ask the agent to cancel this turn's task, and return its answer to that."""
        __tracebackhide__ = True
        answer = self._ask_about_task(Op.CANCEL, limits)
        self._cancelled |= answer.state is TaskState.CANCELED  # otherwise its question is still open
        return answer

    def get(self, **limits: Unpack[Limits]) -> Turn:
        """Fetch this turn's task as the agent has stored it."""
        __tracebackhide__ = True
        return self._ask_about_task(Op.GET, limits)

    @property
    def story(self) -> str:
        """The request and its frames, one a line."""
        return "\n".join(map(str, self.timeline()))

    def _ask_about_task(self, op: Op, limits: Limits) -> Turn:
        __tracebackhide__ = True
        if not self.wait_until(lambda: self.task_id):
            raise AgentFault(f"{self._agent.id} gave this turn no task to {op.value}:\n{self.story}")
        return self._agent.send(op, task_id=self.task_id).finish(**limits)


class Conversation:
    """Repeats the context that the agent issued, and answers a question within the task that asked it."""

    def __init__(self, agent: Agent) -> None:
        self.last: Turn | None = None
        self._agent = agent
        self._session: Session = agent.session
        self._context_id: str | None = None

    @property
    def context_id(self) -> str | None:
        if self.last and (self.last.context_id or self.last.replayed):
            self._context_id = self.last.context_id
        return self._context_id

    def say(self, *content: Content, streaming: bool = True) -> Turn:
        """Send a message of text, data or file parts, and wait for the end of the turn."""
        __tracebackhide__ = True
        return self.start(*content, streaming=streaming).finish()

    def start(self, *content: Content, streaming: bool = True) -> Turn:
        """Send a message and return at once."""
        __tracebackhide__ = True
        parts = [_part(item) for item in content]
        task_id = self.last.task_id if self.last and self.last.awaits_answer else None
        self.last = self._send(Op.STREAM if streaming else Op.SEND, parts, task_id)
        return self.last

    def suggest(self, perception: dict[str, Any] | None = None, **limits: Unpack[Limits]) -> Turn:
        """Ask for chips, as Xiaoyi does when it sees the app on the screen."""
        __tracebackhide__ = True
        seen = {"foregroundApp": self._agent.spec.bundle, "browserContexts": [], "currentScreenContent": {}}
        context: dict[str, Any] = seen | {"intentLabels": []} | (perception or {})
        return self._send(Op.SUGGEST, [Part.of_data({"perceptionContext": context})]).finish(**limits)

    def opening(self, **limits: Unpack[Limits]) -> Turn:
        """Ask for the opening line."""
        __tracebackhide__ = True
        return self._send(Op.OPENING, []).finish(**limits)

    def ui_ready(self) -> Turn:
        """Answer a `uiSession` CREATE, which starts the long task. Returns at once."""
        return self._ui_session({"action": "READY", "uiSessionState": "WORKING"})

    def ui_close(self) -> Turn:
        """Leave the long task's screen. Returns at once."""
        return self._ui_session({"action": "EXIT", "uiSessionState": "CLOSING"})

    def reset(self) -> None:
        """Start afresh. Xiaoyi does that by leaving the context out; only `tasks-send` has a request for it."""
        if self.context_id and self._session.dialect.supports(Op.CLEAR):
            self._agent.send(Op.CLEAR, context_id=self.context_id)
        self.last = self._context_id = None

    def _ui_session(self, fields: dict[str, str]) -> Turn:
        __tracebackhide__ = True
        if self.last is None or self.last.task_id is None:
            raise UsageError("There is no long task yet. Say something, and wait until `turn.ui_session` is set.")
        self.last = self._send(Op.STREAM, [Part.of_data({"uiSession": fields})], self.last.task_id)
        return self.last

    def _send(self, op: Op, parts: Sequence[Part], task_id: str | None = None) -> Turn:
        __tracebackhide__ = True
        context_id = self.context_id
        call = self._agent.call(op, parts=parts, task_id=task_id, context_id=context_id)
        return Turn(self._agent, call, (lambda: self._agent.call(op, parts=parts)) if context_id else None)


def _part(content: Content) -> Part:
    if isinstance(content, Part):
        return content
    if isinstance(content, str):
        return Part.of_text(content)
    if isinstance(content, dict):
        return Part.of_data(content)
    raise UsageError(f"A message is made of strings, dicts and Parts, not {type(content).__name__}.")
