"""A search for state-machine bugs: random things that a user could do, shrunk to the fewest that break a rule."""

import itertools
import time
from collections.abc import Callable, Sequence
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
    max_examples=25,
    stateful_step_count=STEPS,
    # Hypothesis's own shrinker needs far more runs than `_shrink`, and each run sends real prompts.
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


def explore(agent: Agent, scenarios: Sequence[Scenario], seconds: float, seed: int) -> Exploration:
    """Search for `seconds`. Shrinking a failure may take as long again."""
    found, deadline = Exploration(), time.monotonic() + seconds
    errors: list[Exception] = []
    repertoire = strategies.permutations(User(agent, scenarios).repertoire)

    def searching() -> bool:
        return not (errors or found.failure) and time.monotonic() < deadline

    class Machine(RuleBasedStateMachine):
        """Shows Hypothesis nothing that depends on the agent or the clock, since it would call that flaky."""

        user: User | None = None

        @rule(preferences=repertoire)
        def act(self, preferences: Sequence[Step]) -> None:
            if searching():
                self.attempt(lambda user: user.take(next(filter(user.may, preferences))))

        def teardown(self) -> None:
            if self.user and not (errors or found.failure):
                self.attempt(User.leave)

        def attempt(self, deed: Callable[[User], None]) -> None:
            try:
                if self.user is None:
                    found.sequences += 1
                    self.user = User(agent, scenarios)
                deed(self.user)
            except AgentFault as fault:
                found.steps, found.failure = self.user.steps if self.user else (), str(fault)
            except Exception as other:
                errors.append(other)

    seeds = itertools.count(seed)
    while searching():
        run_state_machine_as_test(hypothesis.seed(next(seeds))(Machine), settings=_SETTINGS)
    if errors:
        raise errors[0]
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
