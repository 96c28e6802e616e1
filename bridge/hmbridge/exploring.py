"""A search for state-machine bugs: random things that a user could do, shrunk to the fewest that break a rule."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import hypothesis
from hypothesis import strategies
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from hmbridge.agent import Agent
from hmbridge.config import Scenario
from hmbridge.errors import AgentFault
from hmbridge.user import Step, User

STEPS = 10
_SETTINGS = hypothesis.settings(
    max_examples=1000,
    stateful_step_count=STEPS,
    # Hypothesis's own shrinker took hundreds of runs, each of real prompts. `_shrink` takes a few dozen at most.
    phases=[hypothesis.Phase.generate],
    database=None,
    deadline=None,
    derandomize=False,
    suppress_health_check=list(hypothesis.HealthCheck),
)


@dataclass
class Exploration:
    sequences: int = 0
    steps: Sequence[Step] = ()
    failure: str = ""

    @property
    def test(self) -> str:
        lines = ["def test_found_by_exploring(agent):", "talk = agent.conversation()", *map(str, self.steps)]
        return "\n    ".join(lines)


class _Stop(BaseException):
    """Not an Exception, so that Hypothesis lets it through and does not run the sequence again."""


def explore(agent: Agent, scenarios: Sequence[Scenario], seconds: float, seed: int) -> Exploration:
    """Search for `seconds`. Shrinking a failure may take as long again."""
    found, deadline = Exploration(), time.monotonic() + seconds

    class Machine(RuleBasedStateMachine):
        def __init__(self) -> None:
            if found.failure or time.monotonic() > deadline:
                raise _Stop
            super().__init__()
            found.sequences += 1
            self.user = User(agent, scenarios)

        @rule(data=strategies.data())
        def act(self, data: strategies.DataObject) -> None:
            # Drawn from all steps, so that what Hypothesis sees does not depend on how the agent answered.
            order = data.draw(strategies.permutations(self.user.repertoire))
            self.attempt(next(filter(self.user.may, order)))

        def teardown(self) -> None:
            self.attempt(None)

        def attempt(self, step: Step | None) -> None:
            try:
                self.user.take(step) if step else self.user.leave()
            except AgentFault as fault:
                if not found.failure:
                    found.steps, found.failure = list(self.user.steps), str(fault)
                raise _Stop from None
            except Exception as other:
                raise _Stop from other

    try:
        run_state_machine_as_test(hypothesis.seed(seed)(Machine), settings=_SETTINGS)
    except _Stop as stop:
        if stop.__cause__:
            raise stop.__cause__ from None
    if found.failure:
        _shrink(found, agent, scenarios, time.monotonic() + seconds)
    return found


def _shrink(found: Exploration, agent: Agent, scenarios: Sequence[Scenario], deadline: float) -> None:
    """Leave out runs of steps, longest first, for as long as what is left still fails."""
    steps = found.steps
    tried: set[tuple[Step, ...]] = set()
    for length in range(len(steps) - 1, 0, -1):
        for start in range(len(steps) - length + 1):
            shorter = (*steps[:start], *steps[start + length :])
            if shorter in tried or time.monotonic() > deadline:
                continue
            tried.add(shorter)
            user = User(agent, scenarios)
            if failure := user.repeat(shorter):
                found.steps, found.failure = user.steps, failure
                _shrink(found, agent, scenarios, deadline)
                return
