"""A task's life: to its end, through questions, and cancelled at each stage."""

from collections.abc import Callable

import pytest

from hmbridge import Agent, Op, Scenario, TaskState, Turn
from hmbridge_device_tests.steps import OPTIONAL_WAIT_S, end_task, expect, require, require_task


def test_scenario(agent: Agent, hm_scenario: Scenario, hm_once: Callable[[str], bool]) -> None:
    """The only test that sends the later messages of a scenario that is not repeatable."""
    talk, (first, *later) = agent.conversation(), hm_scenario.say
    turn = expect(talk.start(first), hm_scenario)
    if later and not hm_scenario.repeatable and not hm_once(f"{agent.id} {hm_scenario.name}"):
        pytest.skip("The scenario is not repeatable, and this run has already sent its later messages.")
    for number, message in enumerate(later, 2):
        asking_task = turn.task_id if turn.awaits_answer else None
        turn = expect(talk.start(message), hm_scenario, number)
        assert asking_task in (None, turn.task_id), "The answer to a question was given another task."


def test_cancel_before_work(agent: Agent, prompt: str) -> None:
    turn = agent.conversation().start(prompt)
    require_task(turn)
    _cancel_in_time(turn)


def test_cancel_during_work(agent: Agent, hm_scenario: Scenario) -> None:
    turn = agent.conversation().start(hm_scenario.say[0])
    require_task(turn)
    turn.wait_until(lambda: turn.artifacts or turn.states.count(TaskState.WORKING))
    _cancel_in_time(turn)


def test_cancel_a_question(agent: Agent, hm_scenarios: list[Scenario]) -> None:
    asked = next((turn for each in hm_scenarios if (turn := agent.say(each.say[0])).awaits_answer), None)
    if asked is None:
        pytest.skip("No scenario's first message leads to a question.")
    answer = asked.cancel()
    if answer.error:
        pytest.skip(f"The agent declined to cancel ({answer.error.code}).")
    assert answer.state is TaskState.CANCELED, answer.story


def test_cancel_after_the_end(agent: Agent, prompt: str) -> None:
    turn = agent.say(prompt)
    task_id = require_task(turn)
    end_task(turn)
    answer = agent.send(Op.CANCEL, task_id=task_id).finish(first_frame_s=OPTIONAL_WAIT_S)
    if not answer.answered:
        pytest.skip("The agent ignores a cancel of a finished task.")


def test_get_agrees_with_the_stream(agent: Agent, prompt: str) -> None:
    require(agent, Op.GET)
    turn = agent.say(prompt)
    stored = agent.send(Op.GET, task_id=require_task(turn)).finish(first_frame_s=OPTIONAL_WAIT_S)
    if stored.state is None:
        pytest.skip("The agent does not give its tasks back, which Xiaoyi is not known to ask for.")
    assert stored.task_id == turn.task_id, stored.story


def test_long_task(agent: Agent, hm_scenarios: list[Scenario]) -> None:
    """READY starts the work, so like a later message it goes only to a repeatable scenario."""
    for scenario in hm_scenarios:
        talk = agent.conversation()
        if scenario.repeatable and (talk.say(scenario.say[0]).ui_session or {}).get("action") == "CREATE":
            working = talk.ui_ready()
            working.wait_until(lambda: TaskState.WORKING in working.states)  # noqa: B023
            last = working if working.ended else talk.ui_close()
            assert TaskState.COMPLETED in (last.finish().state, working.finish().state), last.story
            return
    pytest.skip("No repeatable scenario opens a uiSession.")


def _cancel_in_time(turn: Turn) -> None:
    """The rules judge the cancel. This only tells whether there was one to judge."""
    answer = None if turn.ended else turn.cancel()
    if turn.finish().state is not TaskState.CANCELED:
        declined = answer and answer.error
        pytest.skip("The agent declined, or had finished." if declined else "The turn ends before a cancel reaches it.")
