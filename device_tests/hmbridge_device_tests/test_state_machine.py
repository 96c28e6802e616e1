"""A task's life: to its end, through questions, and cancelled at each stage."""

from collections.abc import Callable

import pytest

from hmbridge import Agent, Op, Scenario, TaskState, Turn
from hmbridge_device_tests.steps import BRIEFLY, ask, end_task, expect, require, require_task


def test_scenario(agent: Agent, hm_scenario: Scenario, hm_once: Callable[[str], bool]) -> None:
    """The only test that sends the later messages of a scenario that is not repeatable."""
    talk, (first, *later) = agent.afresh(), hm_scenario.say
    expect(talk.start(first), hm_scenario)
    if later and not hm_scenario.repeatable and not hm_once(f"{agent.id} {hm_scenario.name}"):
        pytest.skip("The scenario is not repeatable, and this run has already sent its later messages.")
    for number, message in enumerate(later, 2):
        expect(talk.start(message), hm_scenario, number)


def test_cancel_before_work(agent: Agent, scenario: Scenario) -> None:
    turn = agent.afresh().start(scenario.say[0])
    require_task(turn)
    _cancel_in_time(turn)


def test_cancel_during_work(agent: Agent, hm_scenario: Scenario) -> None:
    turn = agent.afresh().start(hm_scenario.say[0])
    require_task(turn)
    turn.wait_until(lambda: turn.artifacts or TaskState.WORKING in turn.states)
    _cancel_in_time(turn)


def test_cancel_a_question(agent: Agent, hm_scenarios: list[Scenario]) -> None:
    asked = next((turn for each in hm_scenarios if (turn := agent.afresh().say(each.say[0])).awaits_answer), None)
    if asked is None:
        pytest.skip("No scenario's first message leads to a question.")
    if asked.cancel(**BRIEFLY).state is not TaskState.CANCELED:
        pytest.skip("The agent does not cancel a task that waits for an answer.")


def test_cancel_after_the_end(agent: Agent, scenario: Scenario) -> None:
    turn = ask(agent, scenario)
    require_task(turn)
    if turn.awaits_answer:
        end_task(agent, turn)
    if not turn.cancel(**BRIEFLY).answered:
        pytest.skip("The agent ignores a cancel of a finished task.")


def test_get_agrees_with_the_stream(agent: Agent, scenario: Scenario) -> None:
    require(agent, Op.GET)
    turn = ask(agent, scenario)
    if require_task(turn) != turn.get(**BRIEFLY).task_id:
        pytest.skip("The agent does not give its tasks back, which Xiaoyi is not known to ask for.")


def test_long_task(agent: Agent, hm_scenarios: list[Scenario]) -> None:
    """READY starts the work, so like a later message it goes only to a repeatable scenario."""
    for scenario in hm_scenarios:
        talk = agent.afresh()
        if scenario.repeatable and (talk.say(scenario.say[0]).ui_session or {}).get("action") == "CREATE":
            working = talk.ui_ready()
            working.wait_until(lambda: TaskState.WORKING in working.states)  # noqa: B023
            last = working if working.ended else talk.ui_close()
            assert TaskState.COMPLETED in (last.finish().state, working.finish().state), last.story
            return
    pytest.skip("No repeatable scenario opens a uiSession.")


def _cancel_in_time(turn: Turn) -> None:
    """The rules judge the cancel. This only tells whether there was one to judge."""
    answer = None if turn.ended else turn.cancel(**BRIEFLY)
    if turn.finish().state is not TaskState.CANCELED:
        pytest.skip("The agent did not cancel, or had finished." if answer else "The turn ends before we can cancel.")
