"""Each prompt plants the one fault that it names. Those that only a relay can see are tested with the relay."""

import json

import pytest

from hmbridge.protocol import Op, TaskState


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("late-artifact", "artifact-after-end"),
        ("restart", "status-after-end"),
        ("chunk-after-last", "chunk-after-last"),
        ("one-burst 700", "not-streamed"),
        ("cloud", "foreign-dialect"),
        ("unknown-envelope", "unknown-envelope"),
        ("unasked", "unasked-frame"),
    ],
)
def test_plants_one_fault(call, prompt, rule):
    faulty = call("faulty-agent")
    faulty.say(prompt)
    faulty.listen(lambda: faulty.findings)
    assert faulty.say("hello").text == "ok"
    assert faulty.rules == [rule]


def test_a_burst_is_sound(call):
    faulty = call("faulty-agent")
    assert (faulty.say("burst 300").text.split(), faulty.rules) == ([str(number) for number in range(300)], [])


def test_paced_frames_carry_the_agents_clock(call):
    faulty = call("faulty-agent")
    turn = faulty.say("paced 5 4 200000")
    clocks = [json.loads(frame.raw)["result"]["metadata"] for frame in turn.frames]
    readings = [clocks[0]["enteredNs"], *(clock["sentNs"] for clock in clocks)]
    assert (len(clocks), readings, faulty.rules) == (8, sorted(readings), [])
    assert readings[-1] - readings[0] >= 16e6
    assert 199_900 < len(turn.frames[2].raw) <= 200_000


def test_the_subtle_bug_takes_all_three_steps(call):
    subtle = call("subtle-agent")
    asking = subtle.say("ask")
    subtle.say(op=Op.CANCEL, task_id=asking.task_id)
    working = subtle.start("wait 60000", context_id=asking.context_id)
    subtle.listen(lambda: working.answered)
    subtle.say("hello", context_id=working.context_id)
    subtle.say(op=Op.CANCEL, task_id=working.task_id)
    subtle.say("hello")
    assert subtle.rules == []
    assert subtle.say("hello", context_id=working.context_id).task_id == working.task_id
    assert "task-id-reused" in subtle.rules


def test_the_legacy_agent_ignores_what_phones_send(call):
    legacy = call("legacy-agent", "message-stream")
    legacy.xiaoyi.send(legacy.request("hello").replace("message/stream", "SendStreamingMessage"))
    asking = legacy.say("ask")
    assert legacy.say(op=Op.CANCEL, task_id=asking.task_id).state is TaskState.CANCELED
    assert legacy.rules == []
