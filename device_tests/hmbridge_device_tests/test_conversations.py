"""Contexts and connections, and what Xiaoyi asks for besides answers."""

import json

import pytest

from hmbridge import Agent, Op, Part, Scenario, Turn
from hmbridge.protocol import CONTEXT_EXPIRED
from hmbridge_device_tests.steps import OPTIONAL_WAIT_S, end_task, expect, require


def test_context_is_reused(agent: Agent, prompt: str) -> None:
    talk = agent.conversation()
    first = talk.say(prompt)
    end_task(first)
    second = talk.say(prompt)
    assert second.replayed or second.context_id in (first.context_id, None), second.story


def test_reset_starts_afresh(agent: Agent, scenario: Scenario) -> None:
    talk = agent.conversation()
    first = talk.say(scenario.say[0])
    end_task(first)
    talk.reset()
    expect(talk.start(scenario.say[0]), scenario)


def test_two_tasks_in_one_context(agent: Agent, prompt: str) -> None:
    first = agent.say(prompt)
    end_task(first)
    running = agent.send(Op.STREAM, parts=[Part.of_text(prompt)], context_id=first.context_id)
    running.wait_until(lambda: running.task_id)
    if first.state and first.state.suspended:
        pytest.skip("The prompt leads to a question, and a second message beside it could be taken for the answer.")
    other = agent.send(Op.STREAM, parts=[Part.of_text(prompt)], context_id=first.context_id).finish()
    assert other.task_id is None or other.task_id != running.finish().task_id, other.story


def test_reconnect(agent: Agent, scenario: Scenario) -> None:
    """Xiaoyi comes back with the old context. If the agent has lost it, the request is replayed without one."""
    talk = agent.conversation()
    end_task(talk.say(scenario.say[0]))
    agent.disconnect()
    turn = talk.say(scenario.say[0])
    assert not (turn.error and turn.error.code == CONTEXT_EXPIRED), turn.story
    talk.reset()
    expect(talk.start(scenario.say[0]), scenario)


def test_disconnect_during_work(agent: Agent, scenario: Scenario) -> None:
    """The user closes Xiaoyi in the middle of an answer, and later asks again."""
    turn = agent.conversation().start(scenario.say[0])
    turn.wait_until(lambda: turn.answered)
    if turn.ended:
        pytest.skip("The turn ends before we can leave.")
    agent.disconnect()
    expect(agent.conversation().start(scenario.say[0]), scenario)
    # The abandoned work may still trip over its dead proxy, and that belongs to this test.
    agent.listen(OPTIONAL_WAIT_S / 10)


def test_chips(agent: Agent) -> None:
    require(agent, Op.SUGGEST)
    turn = agent.conversation().suggest(first_frame_s=OPTIONAL_WAIT_S)
    _skip_unless(turn.suggestions, turn, "chips")


def test_opening_line(agent: Agent) -> None:
    require(agent, Op.OPENING)
    turn = agent.conversation().opening(first_frame_s=OPTIONAL_WAIT_S)
    _skip_unless(turn.opening, turn, "opening line")


def test_key_negotiation(agent: Agent) -> None:
    """Its format is not public, so this only shows that the agent answers."""
    reply = agent.authorize(json.dumps({"publicKey": "hmbridge-sends-no-real-key"}), timeout=OPTIONAL_WAIT_S)
    agent.disconnect()  # it may encrypt from here on
    if reply is None:
        pytest.skip("The agent does not negotiate keys, which is optional.")


def _skip_unless(offered: object, turn: Turn, what: str) -> None:
    if not offered:
        pytest.skip(f"The agent offers no {what}{f' ({turn.error.code})' if turn.error else ''}, which is optional.")
