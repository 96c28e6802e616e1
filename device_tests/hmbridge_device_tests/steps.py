"""What several suites do alike."""

import pytest

from hmbridge import Agent, AgentFault, Op, Scenario, Turn
from hmbridge.measuring import expected_state, unexpected_ending

# Xiaoyi may never send these, so an agent that ignores one gets a warning at most. That is not worth a full time-out.
OPTIONAL_WAIT_S = 2


def require(agent: Agent, op: Op) -> None:
    if not agent.supports(op):
        pytest.skip(f"The dialect under test has no {op.value} request.")


def expect(turn: Turn, scenario: Scenario, number: int = 1) -> Turn:
    """Wait for the turn, and fail unless it ends as the scenario says."""
    if problem := unexpected_ending(turn.finish(), expected_state(scenario, number)):
        raise AgentFault(problem)
    return turn


def require_task(turn: Turn) -> str:
    if not turn.wait_until(lambda: turn.task_id) or turn.task_id is None:
        pytest.skip("The agent answered without a task.")
    return turn.task_id


def end_task(turn: Turn) -> None:
    """Leave no question open, so that nothing said next can be taken for a yes."""
    if turn.finish().awaits_answer and turn.cancel().error:
        pytest.skip("The task waits for an answer and cannot be cancelled, and we confirm nothing unasked.")
