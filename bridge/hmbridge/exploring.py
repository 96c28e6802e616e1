"""A search for state-machine bugs: random things that a user could do, shrunk to the fewest that break a rule."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import hypothesis
from hypothesis import strategies
from hypothesis.errors import Flaky
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from hmbridge.agent import Agent
from hmbridge.config import Scenario
from hmbridge.conversation import Turn, raise_failures
from hmbridge.errors import AgentFault
from hmbridge.protocol import Op

STEPS = 8
_SEQUENCES_PER_SEED = 50


@dataclass
class Exploration:
    seed: int
    sequences: int = 0
    steps: list[str] = field(default_factory=list)  # the shortest sequence that failed, as Python
    failure: str = ""

    @property
    def test(self) -> str:
        lines = ["def test_found_by_exploring(agent):", "talk = agent.conversation()", *self.steps]
        return "\n    ".join(lines)


class _Stop(BaseException):
    """Not an Exception, so that Hypothesis lets it through and does not take it for a failure to shrink."""


def explore(agent: Agent, scenarios: Sequence[Scenario], seconds: float, seed: int) -> Exploration:
    """Search for `seconds`. Shrinking a failure may take as long again."""
    result, started = Exploration(seed), time.monotonic()

    def out_of_time() -> bool:
        return time.monotonic() - started > seconds * (2 if result.failure else 1)

    class User(_User):
        def __init__(self) -> None:
            if out_of_time():
                raise _Stop
            super().__init__(agent, scenarios, result)

    settings = hypothesis.settings(
        max_examples=_SEQUENCES_PER_SEED,
        stateful_step_count=STEPS,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    try:
        while not result.failure:
            with suppress(AgentFault, Flaky):  # a race may not repeat, and is in the result all the same
                run_state_machine_as_test(hypothesis.seed(seed)(User), settings=settings)
            seed += 1
    except _Stop as stop:
        if stop.__cause__:
            raise stop.__cause__ from None
    return result


class _User(RuleBasedStateMachine):
    """Opens with first messages only, and answers a question only where the scenario is repeatable."""

    def __init__(self, agent: Agent, scenarios: Sequence[Scenario], result: Exploration) -> None:
        super().__init__()
        result.sequences += 1
        self.agent, self.scenarios, self.result = agent, scenarios, result
        self.talk = agent.conversation()
        self.steps: list[str] = []
        self.turns: list[Turn] = []
        self.cancels: list[Turn] = []
        self.unsaid: list[str] = []
        self.failed = False
        # What is allowed next depends on our own steps, not on how far the agent has got, so that runs repeat.
        self.running: Turn | None = None

    @property
    def asked(self) -> bool:
        return self.running is None and self.talk.last is not None and self.talk.last.awaits_answer

    @precondition(lambda self: not self.running and not self.asked)
    @rule(data=strategies.data(), interrupt=strategies.booleans())
    def say(self, data: strategies.DataObject, interrupt: bool) -> None:
        first, *self.unsaid = data.draw(strategies.sampled_from(self.scenarios)).safe_to_repeat
        self.send(first, interrupt)

    @precondition(lambda self: self.asked and self.unsaid)
    @rule(interrupt=strategies.booleans())
    def answer(self, interrupt: bool) -> None:
        self.send(self.unsaid.pop(0), interrupt)

    @precondition(lambda self: self.running)
    @rule()
    def wait(self) -> None:
        turn, self.running = self.turns[-1], None
        self.do("turn.finish()", turn.finish)

    @precondition(lambda self: (self.running or self.asked) and self.agent.supports(Op.CANCEL))
    @rule()
    def cancel(self) -> None:
        turn, self.running = self.turns[-1], None

        def cancel_and_finish() -> None:
            if turn.wait_until(lambda: turn.task_id):
                self.cancels.append(turn.cancel())
            turn.finish()

        self.do("turn.cancel(); turn.finish()", cancel_and_finish)

    @precondition(lambda self: self.talk.last)
    @rule()
    def reset(self) -> None:
        self.running = None
        self.do("talk.reset()", self.talk.reset)

    @rule()
    def reconnect(self) -> None:
        self.running = None
        self.do("agent.disconnect(); talk.reset()", self.agent.disconnect, self.talk.reset)

    def teardown(self) -> None:
        if self.failed:
            self.do("", self.agent.session.abandon_open_turns)
        else:
            self.do("", self.agent.session.finish_open_turns, self.agent.session.settle)
        self.do("", self.agent.disconnect)  # each sequence meets a new agent, as the pasted test will

    def send(self, text: str, interrupt: bool) -> None:
        def start() -> None:
            self.turns.append(self.talk.start(text))
            if interrupt:
                self.running = self.turns[-1]
            else:
                self.turns[-1].finish()

        self.do(f"turn = talk.{'start' if interrupt else 'say'}({text!r})", start)

    def do(self, line: str, *actions: Callable[[], object]) -> None:
        if line:
            self.steps.append(line)
        try:
            for action in actions:
                action()
            if not self.failed:
                raise_failures([finding for turn in self.turns + self.cancels for finding in turn.findings])
        except AgentFault as fault:
            self.failed = True
            if not self.result.failure or len(self.steps) <= len(self.result.steps):
                self.result.steps, self.result.failure = list(self.steps), str(fault)
            raise AgentFault(str(fault)) from None  # from one place, so that Hypothesis sees one bug
        except Exception as other:
            raise _Stop from other
