"""What a user of Xiaoyi can do to an agent, one step at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from hmbridge.agent import Agent
from hmbridge.config import Scenario
from hmbridge.conversation import Turn, raise_failures
from hmbridge.errors import AgentFault
from hmbridge.protocol import Op
from hmbridge.protocol.states import COMPLETED

Action = Literal["say", "start", "finish", "cancel", "reset", "reconnect"]

_PYTHON: dict[Action, str] = {
    "say": "turn = talk.say({!r})",
    "start": "turn = talk.start({!r})",
    "finish": "turn.finish()",
    "cancel": "turn.cancel(); turn.finish()",
    "reset": "talk.reset()",
    "reconnect": "agent.disconnect(); talk.reset()",
}


@dataclass(frozen=True)
class Step:
    action: Action
    scenario: int = 0
    message: int = 0  # which of the scenario's
    text: str = ""

    def __str__(self) -> str:
        return _PYTHON[self.action].format(self.text)


class User:
    """Opens with first messages only, and answers a question only where the scenario is repeatable."""

    def __init__(self, agent: Agent, scenarios: Sequence[Scenario]) -> None:
        self.steps: list[Step] = []
        self.repertoire = [
            Step(action, number, message, text)
            for number, scenario in enumerate(scenarios)
            for message, text in enumerate(scenario.safe_to_repeat)
            for action in ("say", "start")
        ] + [Step("finish"), Step("cancel"), Step("reset"), Step("reconnect")]
        self._agent = agent
        self._talk = agent.conversation()
        self._turns: list[Turn] = []
        self._said: Step | None = None
        self._running = False  # by our own steps, not by how far the agent has got, so that a sequence repeats
        agent.session.abandon_open_turns()
        agent.disconnect()  # each sequence starts on a new connection, as the pasted test will

    def may(self, step: Step) -> bool:
        last, said, questions = self._talk.last, self._said, self._agent.questions
        asked = not self._running and last is not None and last.awaits_answer
        match step.action:
            case "say" | "start" if step.message == 0:
                may_ask = last is not None and last.state is COMPLETED and questions.asks(last)
                return not (self._running or asked or may_ask)
            case "say" | "start":
                return asked and said is not None and (said.scenario, said.message + 1) == (step.scenario, step.message)
            case "finish":
                return self._running
            case "cancel":
                return (self._running or asked) and self._agent.supports(Op.CANCEL)
            case "reset":
                return last is not None and (questions.kept_apart or not (self._running or questions.may_mistake))
            case _:
                return last is not None

    def take(self, step: Step) -> None:
        """Raises AgentFault once any turn so far has broken a rule."""
        self.steps.append(step)
        self._running = step.action == "start"
        if step.action in ("say", "start"):
            self._said = step
            self._turns.append(self._talk.start(step.text))
        turn = self._talk.last
        if turn and step.action == "cancel" and turn.wait_until(lambda: turn.task_id):
            self._turns.append(turn.cancel())
        if turn and step.action in ("say", "finish", "cancel"):
            turn.finish()
        if step.action == "reconnect":
            self._agent.disconnect()
        if step.action in ("reset", "reconnect"):
            self._talk.reset()
        self._judge()

    def leave(self) -> None:
        """End as a test ends."""
        self._agent.session.finish_open_turns()
        self._agent.session.settle()
        self._judge()

    def repeat(self, steps: Iterable[Step]) -> str:
        """Take these steps and return the failure, if any. Stops at a step that is not allowed."""
        try:
            for step in steps:
                if not self.may(step):
                    break
                self.take(step)
            self.leave()
        except AgentFault as fault:
            return str(fault)
        return ""

    def _judge(self) -> None:
        raise_failures([finding for turn in self._turns for finding in turn.findings])
