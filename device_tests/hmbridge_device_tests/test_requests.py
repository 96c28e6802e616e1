"""Requests that Xiaoyi never sends. They ask for nothing, and a wrong answer to one is only a warning."""

import json
from typing import Any

import pytest

from hmbridge import Agent, Op, Part, Scenario
from hmbridge_device_tests.steps import OPTIONAL_WAIT_S, end_task, expect, require_task

NOTHING = [Part.of_text("")]
NEAR_LIMIT_BYTES = 199_000


def _request(method: str, **fields: Any) -> str:
    return json.dumps({"jsonrpc": "2.0", "id": f"hmbridge-{method}", "method": method, **fields})


MALFORMED = {
    "not-json": '{"jsonrpc": "2.0", "id": ',
    "no-params": _request("SendStreamingMessage"),
    "unknown-method": _request("HmbridgeNoSuchMethod", params={}),
}


@pytest.mark.parametrize("kind", MALFORMED)
def test_malformed_request(agent: Agent, scenario: Scenario, kind: str) -> None:
    agent.send_raw(MALFORMED[kind]).finish(first_frame_s=OPTIONAL_WAIT_S)
    _still_answers(agent, scenario)


def test_request_near_the_size_limit(agent: Agent, scenario: Scenario) -> None:
    agent.send(Op.STREAM, parts=[Part.of_text(" " * NEAR_LIMIT_BYTES)]).finish()
    _still_answers(agent, scenario)


@pytest.mark.parametrize("op", [Op.STREAM, Op.CANCEL], ids=["message", "cancel"])
def test_unknown_task(agent: Agent, scenario: Scenario, op: Op) -> None:
    if op is Op.STREAM and agent.supports(Op.CLEAR):
        pytest.skip("In this dialect the client names the task, so none is unknown.")
    agent.send(op, parts=NOTHING, task_id="hmbridge-no-such-task").finish(first_frame_s=OPTIONAL_WAIT_S)
    _still_answers(agent, scenario)


def test_message_to_a_finished_task(agent: Agent, scenario: Scenario) -> None:
    turn = agent.say(scenario.say[0])
    task_id = require_task(turn)
    end_task(turn)
    agent.send(Op.STREAM, parts=NOTHING, task_id=task_id, context_id=turn.context_id).finish(
        first_frame_s=OPTIONAL_WAIT_S
    )
    _still_answers(agent, scenario)


def _still_answers(agent: Agent, scenario: Scenario) -> None:
    expect(agent.conversation().start(scenario.say[0]), scenario)
