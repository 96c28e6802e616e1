"""The order of frames and chunks, alone and interleaved."""

import pytest

from hmbridge import Agent, Op, Scenario
from hmbridge.measuring import expected_state, unexpected_ending
from hmbridge_device_tests.steps import ask, hope, require, time_for

_AT_ONCE = 3


def test_frames_come_in_order(agent: Agent, hm_scenario: Scenario) -> None:
    """Also the card's claim to stream, and each card that the answer names. How a card looks is not exercised."""
    ask(agent, hm_scenario)


def test_concurrent_conversations_stay_apart(agent: Agent, scenario: Scenario) -> None:
    alone = ask(agent, scenario)
    if agent.questions.may_mistake:
        ask(agent, scenario)  # shows whether it has more than one context
    if agent.questions.may_mistake:
        pytest.skip("The agent has one context for all, so one conversation could answer another's question.")
    turns = [agent.conversation().start(scenario.say[0]) for _ in range(_AT_ONCE)]
    hope(agent, scenario, *turns, turn_s=time_for(_AT_ONCE, alone))


def test_blocking_send(agent: Agent, scenario: Scenario) -> None:
    require(agent, Op.SEND)
    streamed = ask(agent, scenario)
    turn = agent.afresh().start(scenario.say[0], streaming=False).finish(turn_s=time_for(1, streamed))
    if unexpected_ending(turn, expected_state(scenario, 1)):
        pytest.skip("The agent does not answer SendMessage in full, which Xiaoyi is not known to send.")
