"""Contexts and connections, and what Xiaoyi asks for besides answers."""

import json

import pytest
from msgspec.structs import replace

from hmbridge import Agent, Op, Part, Scenario, Turn
from hmbridge_device_tests.steps import BRIEFLY, ask, end_task, expect, hope, require, time_for

_STRAGGLERS_S = 0.2


def test_context_is_reused(agent: Agent, scenario: Scenario) -> None:
    talk = agent.afresh()
    end_task(agent, expect(talk.start(scenario.say[0]), scenario))
    expect(talk.start(scenario.say[0]), _any_ending(scenario))


def test_reset_starts_afresh(agent: Agent, scenario: Scenario) -> None:
    talk = agent.afresh()
    end_task(agent, expect(talk.start(scenario.say[0]), scenario))
    talk.reset()
    expect(talk.start(scenario.say[0]), scenario)


def test_two_tasks_in_one_context(agent: Agent, scenario: Scenario) -> None:
    first, parts = ask(agent, scenario), [Part.of_text(scenario.say[0])]
    if agent.questions.asks(first):
        pytest.skip("The prompt leads to a question, and a second message beside it could be taken for the answer.")
    running = agent.send(Op.STREAM, parts=parts, context_id=first.context_id)
    running.wait_until(lambda: running.task_id)
    if running.ended:
        pytest.skip("The turn ends before a second can begin beside it.")
    other = agent.send(Op.STREAM, parts=parts, context_id=first.context_id)
    hope(agent, _any_ending(scenario), running, other, turn_s=time_for(2, first))


def test_reconnect(agent: Agent, scenario: Scenario) -> None:
    """Xiaoyi comes back with the old context. If the agent has lost it, the request is replayed without one."""
    talk = agent.afresh()
    end_task(agent, expect(talk.start(scenario.say[0]), scenario))
    agent.disconnect()
    expect(talk.start(scenario.say[0]), _any_ending(scenario))


def test_disconnect_during_work(agent: Agent, scenario: Scenario) -> None:
    """The user closes Xiaoyi in the middle of an answer, and later asks again."""
    turn = agent.afresh().start(scenario.say[0])
    turn.wait_until(lambda: turn.answered)
    if not turn.ended:
        agent.disconnect()
    if turn.state is None or not turn.state.active:
        pytest.skip("The turn ends before we can leave.")
    hope(agent, scenario, agent.conversation().start(scenario.say[0]))
    agent.listen(_STRAGGLERS_S)  # the abandoned work may still trip over its dead proxy, and that belongs to this test


def test_chips(agent: Agent) -> None:
    require(agent, Op.SUGGEST)
    turn = agent.afresh().suggest(**BRIEFLY)
    _skip_unless(turn.suggestions, turn, "chips")


def test_opening_line(agent: Agent) -> None:
    require(agent, Op.OPENING)
    turn = agent.afresh().opening(**BRIEFLY)
    _skip_unless(turn.opening, turn, "opening line")


def test_key_negotiation(agent: Agent) -> None:
    """Its format is not public, so this only shows that the agent answers."""
    handshake = json.dumps({"publicKey": "hmbridge-sends-no-real-key"})
    reply = agent.authorize(handshake, timeout=BRIEFLY["first_frame_s"])
    agent.disconnect()  # it may encrypt from here on
    if reply is None:
        pytest.skip("The agent does not negotiate keys, which is optional.")


def _any_ending(scenario: Scenario) -> Scenario:
    """An agent that remembers the prompt may well answer it differently, but it should not fail."""
    return replace(scenario, expect=[]) if scenario.expect[:1] not in (["failed"], ["rejected"]) else scenario


def _skip_unless(offered: object, turn: Turn, what: str) -> None:
    if not offered:
        pytest.skip(f"The agent offers no {what}{f' ({turn.error.code})' if turn.error else ''}, which is optional.")
