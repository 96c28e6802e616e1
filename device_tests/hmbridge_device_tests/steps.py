"""What several suites do alike."""

import pytest

from hmbridge import Agent, AgentFault, Op, Scenario, TaskState, Turn
from hmbridge.conversation import Limits
from hmbridge.measuring import expected_state, unexpected_ending

# An agent that ignores a request which Xiaoyi may never send gets a warning at most. That is not worth a full time-out.
BRIEFLY = Limits(first_frame_s=2, turn_s=10)


def require(agent: Agent, op: Op) -> None:
    if not agent.supports(op):
        pytest.skip(f"The dialect under test has no {op.value} request.")


def expect(turn: Turn, scenario: Scenario, number: int = 1) -> Turn:
    """Wait for the turn, and fail unless it ends as the scenario says."""
    if problem := unexpected_ending(turn.finish(), expected_state(scenario, number)):
        raise AgentFault(problem)
    return turn


def ask(agent: Agent, scenario: Scenario) -> Turn:
    """The scenario's first turn, in a conversation of its own."""
    return expect(agent.afresh().start(scenario.say[0]), scenario)


def hope(agent: Agent, scenario: Scenario, *turns: Turn, turn_s: float | None = None) -> None:
    """Like `expect`, for first turns that follow or go beside something that Xiaoyi is not known to do."""
    for turn in turns:
        turn.finish(**(Limits(turn_s=turn_s) if turn_s else {}))
    if problem := next(filter(None, (unexpected_ending(turn, expected_state(scenario, 1)) for turn in turns)), ""):
        agent.restart()  # or the next test would pay for it
        ask(agent, scenario)  # an agent that fails by itself was not thrown off
        agent.report("thrown-off", f"{problem}\n")


def time_for(count: int, alone: Turn) -> float:
    """Ample time for several turns like this one, even one after another."""
    return BRIEFLY["turn_s"] + 2 * count * (alone.total_ms or 0) / 1000


def require_task(turn: Turn) -> str:
    if not turn.wait_until(lambda: turn.task_id) or turn.task_id is None:
        pytest.skip("The agent answered without a task.")
    return turn.task_id


def end_task(agent: Agent, turn: Turn) -> None:
    """Leave no question open, so that nothing said next in its context can be taken for a yes."""
    if turn.awaits_answer:
        turn.cancel(**BRIEFLY)
    if turn.awaits_answer or (turn.state is TaskState.COMPLETED and agent.questions.asks(turn)):
        pytest.skip("The agent waits for an answer and the task cannot be cancelled, and we confirm nothing unasked.")
