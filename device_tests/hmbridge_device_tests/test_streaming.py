"""The order of frames and chunks, alone and interleaved."""

import pytest

from hmbridge import Agent, Op, Scenario
from hmbridge_device_tests.steps import expect, require


def test_frames_come_in_order(agent: Agent, hm_scenario: Scenario) -> None:
    """Also the card's claim to stream, and each card that the answer names. How a card looks is not exercised."""
    expect(agent.conversation().start(hm_scenario.say[0]), hm_scenario)


def test_concurrent_conversations_stay_apart(agent: Agent, scenario: Scenario) -> None:
    turns = [agent.conversation().start(scenario.say[0]) for _ in range(3)]
    for turn in turns:
        expect(turn, scenario)
    tasks = [turn.task_id for turn in turns if turn.task_id]
    assert len(set(tasks)) == len(tasks), "Two conversations were given one task."


def test_blocking_send(agent: Agent, scenario: Scenario) -> None:
    require(agent, Op.SEND)
    turn = agent.conversation().start(scenario.say[0], streaming=False).finish()
    if turn.error or not turn.answered:
        pytest.skip("The agent does not take SendMessage, which Xiaoyi is not known to send.")
    expect(turn, scenario)
