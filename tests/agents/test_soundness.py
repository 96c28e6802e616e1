"""What every agent that we call sound must get right, with no finding, not even a warning."""

import json

import pytest

from hmbridge.protocol import Op, TaskState

# For each agent: a prompt that keeps it working for a while, and one that makes it ask.
PROMPTS = {
    "ride-agent": ("比较所有车型", "明早七点去机场"),
    "schedule-agent": ("明早七点半赶飞机", "帮我安排赶飞机"),
    "faulty-agent": ("wait 100", "ask"),
}


@pytest.fixture(params=PROMPTS)
def agent(request, call):
    caller = call(request.param)
    caller.slow, caller.asks = PROMPTS[request.param]
    yield caller
    caller.say("hello")  # anything late has come by its end
    assert [str(finding) for finding in caller.findings] == []


def test_blocking_send_and_get(agent):
    sent = agent.say(agent.slow, op=Op.SEND)
    got = agent.say(op=Op.GET, task_id=sent.task_id)
    assert (sent.state, got.state, len(sent.frames)) == (TaskState.COMPLETED, TaskState.COMPLETED, 1)
    assert sent.text


def test_chips_and_opening(agent):
    assert agent.say({"perceptionContext": {}}, op=Op.SUGGEST).suggestions
    assert agent.say(op=Op.OPENING).opening


def test_concurrent_tasks_in_one_context(agent):
    context_id = agent.say("hello").context_id
    turns = [agent.start(agent.slow, context_id=context_id) for _ in range(5)]
    assert {agent.finish(turn).state for turn in turns} == {TaskState.COMPLETED}
    assert len({turn.task_id for turn in turns}) == 5


def test_cancel_during_work_while_asking_and_after(agent):
    working = agent.start(agent.slow)
    agent.listen(lambda: working.answered)
    cancel = agent.say(op=Op.CANCEL, task_id=working.task_id)
    # On a busy machine the work may win the race.
    assert agent.finish(working).state is (TaskState.COMPLETED if cancel.error else TaskState.CANCELED)
    asking = agent.say(agent.asks)
    assert agent.say(op=Op.CANCEL, task_id=asking.task_id).state is TaskState.CANCELED
    assert agent.say(op=Op.CANCEL, task_id=asking.task_id).error.code == -32002
    assert agent.say("hello", context_id=asking.context_id).task_id != asking.task_id


def test_refuses_what_names_the_wrong_task_or_context(agent):
    assert agent.say("hello", task_id="nope").error.code == -32001
    assert agent.say(op=Op.GET, task_id="nope").error.code == -32001
    assert agent.say("hello", after=agent.say("hello")).error.code == -32004
    asking = agent.say(agent.asks)
    assert agent.say("hello", after=asking, context_id="other").error.code in (-32600, -32602)
    assert agent.say("确认，8点", task_id=asking.task_id).context_id == asking.context_id


def test_refuses_malformed_requests(agent):
    def spoiled(old, new):
        return agent.request("hello").replace(old, new)

    for raw in [
        *("{", "", "null", "[]", "7", "[" * 100_000),
        spoiled('"params"', '"arguments"'),
        spoiled('"ROLE_USER"', "1"),
        spoiled('"hello"', "[]"),
        spoiled('"parts":[', '"parts":[null,'),
        spoiled('"role"', '"contextId":null,"role"'),
        spoiled("SendStreamingMessage", "Dance"),
    ]:
        assert agent.finish(agent.send(raw)).error, raw[:200]


def test_answers_a_request_near_the_limit(agent):
    turn = agent.say("去" * 66_000)
    assert turn.state in (TaskState.COMPLETED, TaskState.INPUT_REQUIRED)


def test_can_return_at_once_without_history(agent):
    request = json.loads(agent.request(agent.slow, op=Op.SEND))
    request["params"]["configuration"] = {"returnImmediately": True, "historyLength": 0}
    turn = agent.finish(agent.send(json.dumps(request)))
    assert turn.state is TaskState.SUBMITTED


@pytest.mark.parametrize("agent_id", PROMPTS)
def test_a_disconnect_in_the_middle_of_work_spares_the_next_connection(call, agent_id):
    slow, _ = PROMPTS[agent_id]
    first, second = call(agent_id), call(agent_id)
    abandoned = first.start(slow)
    first.listen(lambda: abandoned.answered)
    working = second.start(slow)
    first.xiaoyi.close()
    assert (second.finish(working).state, second.rules) == (TaskState.COMPLETED, [])
