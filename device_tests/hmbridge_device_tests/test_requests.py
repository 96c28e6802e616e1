"""Requests that Xiaoyi never sends. They ask for nothing, and a wrong answer to one is only a warning."""

import json
from typing import Any

import pytest

from hmbridge import Agent, Op, Part, Scenario
from hmbridge_device_tests.steps import BRIEFLY, ask, end_task, hope, require_task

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
    agent.leave_question()
    agent.send_raw(MALFORMED[kind]).finish(**BRIEFLY)
    _still_answers(agent, scenario)


def test_request_near_the_size_limit(agent: Agent, scenario: Scenario) -> None:
    agent.afresh().start(" " * NEAR_LIMIT_BYTES).finish(turn_s=BRIEFLY["turn_s"])
    _still_answers(agent, scenario)


@pytest.mark.parametrize("op", [Op.STREAM, Op.CANCEL], ids=["message", "cancel"])
def test_unknown_task(agent: Agent, scenario: Scenario, op: Op) -> None:
    if op is Op.STREAM and agent.supports(Op.CLEAR):
        pytest.skip("In this dialect the client names the task, so none is unknown.")
    agent.leave_question()
    agent.send(op, parts=NOTHING, task_id=f"hmbridge-no-task-to-{op.value}").finish(**BRIEFLY)
    _still_answers(agent, scenario)


def test_message_to_a_finished_task(agent: Agent, scenario: Scenario) -> None:
    turn = ask(agent, scenario)
    task_id = require_task(turn)
    end_task(agent, turn)
    agent.send(Op.STREAM, parts=NOTHING, task_id=task_id, context_id=turn.context_id).finish(**BRIEFLY)
    _still_answers(agent, scenario)


def _still_answers(agent: Agent, scenario: Scenario) -> None:
    hope(agent, scenario, agent.afresh().start(scenario.say[0]))
