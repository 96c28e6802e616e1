"""Whose fault it is, and which turn it is laid to."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from hmbridge.checking import check_file
from hmbridge.protocol import DIALECTS, AgentProfile, Checker, Event, Kind, TaskState
from tests.hmbridge.protocol.examples import BLOCKING, DONE, NEXT, SOUND, STOPPED
from tests.hmbridge.protocol.script import (
    ASKED,
    CONFIRM,
    OMIT,
    RUNNING,
    Judged,
    answer,
    article,
    article_say,
    article_status,
    artifact,
    bare,
    cancel,
    chunk,
    error,
    events,
    paste,
    raw,
    reply,
    request,
    say,
    status,
    task,
    timeout,
    turn,
)

RECORDED = sorted((Path(__file__).parent / "data").glob("*/*.jsonl"))
RECONNECT = [Event(Kind.DISCONNECTED, raw="host"), Event(Kind.CREATED), Event(Kind.CONNECTED)]
READY = say(id="r2", task="t1", context="c1", parts=[{"data": {"uiSession": {"action": "READY"}}}])
CREATE = [say(), task(), status("WORKING", [{"data": {"uiSession": {"action": "CREATE"}}}]), READY]
CRASH = Event(Kind.CRASH, raw="TypeError")
GET = request("GetTask", {"id": "t1"}, "r2")
ARTICLE_CANCEL = request("tasks/cancel", {"taskId": "t1"}, "r2")


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_reference_servers_get_no_finding(path):
    lines = path.read_text("utf-8").splitlines()
    live = Judged([Event(Kind.REQUEST if '"method"' in line else Kind.FRAME, raw=line) for line in lines])
    assert (live.verdicts, live.all_ended) == ([], True)
    assert check_file(path) == ([], len(lines))
    assert paste([line for line in lines if '"method"' not in line]) == []


INNOCENT = {
    "cancel crosses the end": [*RUNNING, cancel(), status("COMPLETED", "好"), error(-32002, "r2")],
    "cancel crosses the end and gets the task": [*RUNNING, cancel(), status("COMPLETED", "好"), bare("COMPLETED")],
    "cancel crosses the end of a purged task": [*RUNNING, cancel(), status("COMPLETED", "好"), error(-32001, "r2")],
    "cancel's answer overtakes the end": [*RUNNING, cancel(), bare("COMPLETED"), chunk(), status("COMPLETED")],
    "cancel crosses a question": [
        *RUNNING,
        cancel(),
        status("INPUT_REQUIRED", "哪个"),
        status("CANCELED"),
        bare("CANCELED"),
    ],
    "cancel answered first": [*RUNNING, cancel(), bare("CANCELED"), status("CANCELED")],
    "cancel answered only": [*RUNNING, cancel(), bare("CANCELED")],
    "cancel refused": [*RUNNING, cancel(), error(-32002, "r2"), status("COMPLETED", "好")],
    "cancel twice at once": [*RUNNING, cancel(), cancel("r3"), bare("CANCELED"), bare("CANCELED", "r3")],
    "frame on its way": [*RUNNING, cancel(), bare("CANCELED"), chunk(), status("CANCELED")],
    "cancel of a suspended task": [*ASKED, cancel(), status("CANCELED"), bare("CANCELED")],
    "cancel of a suspended task, answered first": [*ASKED, cancel(), bare("CANCELED"), status("CANCELED")],
    "stored task": [*ASKED, CONFIRM, task("INPUT_REQUIRED", "确认吗？", "r2"), status("COMPLETED", "好", "r2")],
    "second question": [*ASKED, CONFIRM, task("INPUT_REQUIRED", id="r2"), status("INPUT_REQUIRED", "几点", "r2")],
    "append across turns": [
        say(),
        task(),
        chunk(),
        status("INPUT_REQUIRED", "继续吗"),
        CONFIRM,
        chunk(id="r2", append=True, last=True),
        status("COMPLETED", id="r2"),
    ],
    "authorised": [say(), task(), status("AUTH_REQUIRED", "请登录"), CONFIRM, status("COMPLETED", "好", "r2")],
    "error in mid-stream": [*RUNNING, error(-32603)],
    "task lost in a disconnect": [*ASKED, *RECONNECT, CONFIRM, error(-32001, "r2")],
    "task kept over a disconnect": [*ASKED, *RECONNECT, CONFIRM, status("COMPLETED", "好", "r2")],
    "ids start over in a new instance": [*SOUND, *RECONNECT, say(id="r2"), *answer("r2", "t1")],
    "work goes on over a reconnect": [*RUNNING, *RECONNECT, chunk(), status("COMPLETED")],
    "xiaoyi hangs up": [
        Event(Kind.REQUEST, raw=say().raw, watched=True),
        Event(Kind.DISCONNECTED, raw="agent", watched=True),
    ],
    "context from before": [say(context="c1"), *answer("r1", "t1")],
    "get crosses the end": [*RUNNING, GET, status("COMPLETED", "好"), bare("WORKING")],
    "concurrent": [
        say(),
        say(id="r2"),
        *(f for pair in zip(answer("r2", "t2"), answer("r1", "t1"), strict=True) for f in pair),
    ],
    "long task on the new stream": [*CREATE, task("WORKING", id="r2"), status("COMPLETED", "好", "r2")],
    "long task on both streams": [*CREATE, chunk(), chunk(id="r2"), status("COMPLETED"), status("COMPLETED", id="r2")],
    "chips without a task": [say(method="PerceptionSuggest"), chunk(), status("COMPLETED")],
    "malformed as the kit answers it": [Event(Kind.REQUEST, raw="{"), error(-32603, None)],
    "numeric id": [say(id=7), error(-32603, None)],
    "wrong context as the kit answers it": [*ASKED, say(id="r2", task="t1", context="x"), error(-32600, "r2")],
    "empty parts": [say(parts=[]), *answer("r1", "t1")],
    "one answer after a wait": [say(), task(), 5_000, chunk(), status("COMPLETED")],
    "a short answer after a long note": [say(), task(), status("WORKING", "查" * 250), 600, *SOUND[2:]],
    "a short answer after thinking": [
        say(),
        task(),
        *(chunk([{"data": {"thinking": "想"}}], name="thought", append=n > 0, last=n == 2) for n in range(3)),
        600,
        *SOUND[2:],
    ],
    "any value under `final`": turn(raw(status("WORKING").raw.replace('"status"', '"final": null, "status"'))),
}


@pytest.mark.parametrize("name", INNOCENT)
def test_nobodys_fault(name):
    judged = Judged(INNOCENT[name])
    assert (judged.verdicts, judged.all_ended) == ([], True)


GUILTY = {
    "late, with no id": ([*SOUND, chunk(id=OMIT)], "error artifact-after-end"),
    "late, with a wrong id": ([*SOUND, chunk(id=9)], "error artifact-after-end"),
    "late, with no ids at all": ([*SOUND, chunk(id=OMIT, task=OMIT)], "error artifact-after-end"),
    "late, inside a task": ([*SOUND, reply({"task": DONE})], "error artifact-after-end"),
    "late, after an error": ([say(), task(), error(-32603), chunk()], "error artifact-after-end"),
    "late, after a question": ([*ASKED, chunk()], "error artifact-after-end"),
    "late, and broken": ([*SOUND, raw(chunk().raw + ",")], "error not-json"),
    "late closing message": ([*SOUND, status("COMPLETED", "还有")], "error status-after-end"),
    "two endings": ([*SOUND, status("FAILED")], "error status-after-end"),
    "started again": ([*SOUND, task()], "error status-after-end"),
    "no ids": ([say(), *answer(OMIT, "t1")], "error wrong-id"),
    "a fixed id": ([*SOUND, NEXT, *answer("r1", "t2")], "error wrong-id"),
    "an error with no id": ([say(), error(-32603, None)], "error wrong-id"),
    "cancel answered but not obeyed": (
        [*RUNNING, cancel(), bare("CANCELED"), status("COMPLETED")],
        "error work-after-cancel",
    ),
    "chunks long after a cancel": ([*RUNNING, cancel(), bare("CANCELED"), 500, chunk()], "error work-after-cancel"),
    "a bad CANCELED after the cancel's answer": ([*RUNNING, cancel(), bare("CANCELED"), status(4)], "error wrong-type"),
    "a CANCELED with no id after the cancel's answer": (
        [*RUNNING, cancel(), bare("CANCELED"), status("CANCELED", id=OMIT)],
        "error wrong-id",
    ),
    "a bad part on a long task's other stream": (
        [*CREATE, status("COMPLETED", "好", "r2"), status("COMPLETED", [{}])],
        "error empty-part",
    ),
    "no cancel method": (
        [*RUNNING, cancel(), error(-32601, "r2"), status("COMPLETED", "好")],
        "warning method-not-found",
    ),
    "suspended task not cancelled": ([*ASKED, cancel(), bare("INPUT_REQUIRED")], "warning cancel-ignored"),
    "gives up on a question": ([*ASKED, status("FAILED")], "warning resumed-unasked"),
    "the article's frames": ([say(), article(), article(state="completed")], "error foreign-dialect"),
    "the cloud's wrapper": ([say(), raw({"msgType": "agent_response", "msgDetail": "{}"})], "error unknown-envelope"),
    "an empty result": ([say(), reply({})], "error unknown-envelope"),
    "an echo": ([say(), raw(say().raw)], "error unknown-envelope"),
    "plain text, twice": ([say(), raw("收到"), raw("完成")], "error not-json"),
    "server-sent events": ([say(), raw("data: " + task().raw)], "error not-json"),
    "the kit's numbers": ([say(), task(), chunk(), status(3)], "error wrong-type"),
    "a null error": (
        turn(
            reply(
                {
                    "task": OMIT,
                    "statusUpdate": {"taskId": "t1", "contextId": "c1", "status": {"state": "TASK_STATE_WORKING"}},
                },
                error=None,
            )
        ),
        "error wrong-type",
    ),
    "a null message": (
        turn(raw(status("WORKING").raw.replace('"state"', '"message": null, "state"'))),
        "error wrong-type",
    ),
    "a string as error code": ([say(), error("-32603")], "error wrong-type"),
    "refused by the platform": (turn(Event(Kind.REFUSED, raw="too-large 300000")), "error frame-too-large"),
    "crash after the turn": ([*SOUND, CRASH], "error crash"),
    "crash before any turn": ([CRASH], "error crash"),
    "a slow answer is blamed once": ([say(), timeout(), *answer("r1", "t1")], "error silence"),
    "one frame, then the closing status": (
        [say(), reply({"task": DONE}), status("COMPLETED")],
        "warning ended-by-task-frame",
    ),
    "a new question in one frame": (
        [*ASKED, CONFIRM, task("INPUT_REQUIRED", "几点", "r2")],
        "warning ended-by-task-frame",
    ),
    "crash on our handshake": ([*SOUND, Event(Kind.AUTH_REQUEST), CRASH], "warning crash"),
    "crash on the request after it": ([Event(Kind.AUTH_REQUEST), say(), CRASH], "error crash"),
    "crash on malformed input": ([Event(Kind.REQUEST, raw="[1"), CRASH], "warning crash"),
    "silence on an unknown method": ([say(method="Nope"), timeout()], "warning silence"),
    "silence on an unknown task": ([cancel(task="nope"), timeout()], "warning silence"),
    "silence on a huge text": ([say("x" * 150_000), timeout()], "warning silence"),
    "silence on chips": ([say(method="PerceptionSuggest"), timeout()], "warning silence"),
    "silence on a picture's empty text": ([say(""), timeout()], "error silence"),
    "no blocking send": ([BLOCKING, error(-32601)], "warning method-not-found"),
    "not streaming, as the kit answers": ([say(), error(-32004)], "warning request-refused"),
    "stale context replaced": ([say(context="old"), *answer("r1", "t1")], "warning context-replaced"),
}


@pytest.mark.parametrize("name", GUILTY)
def test_faults(name):
    script, verdict = GUILTY[name]
    judged = Judged(script)
    assert (judged.verdicts, judged.all_ended) == ([verdict], True)


def test_a_message_to_a_finished_task_leads_to_warnings_only():
    judged = Judged([*SOUND, CONFIRM, *answer("r2", "t1")])
    assert judged.verdicts == ["warning bad-request-accepted", "warning status-after-end"]
    assert "not known to send a message to a finished task" in judged.findings[1].message


@pytest.mark.parametrize("confirm", [say(id=2, task="t1"), say(id="r2", task="t1", metadata=OMIT)])
def test_however_xiaoyi_writes_its_reply_the_agent_must_take_it(confirm):
    id = json.loads(confirm.raw)["id"]
    script = [replace(event, watched=True) for event in (*ASKED, confirm, status("COMPLETED", "好", id), chunk(id=id))]
    assert Judged(script).verdicts == ["error artifact-after-end"]


def test_a_long_task_needs_no_answer_whether_or_not_frames_are_kept():
    script = [*CREATE[:-1], status("WORKING", [{"data": {"thinking": "想"}}]), status("COMPLETED")]
    assert Judged(script).verdicts == Judged(script, keep=False).verdicts == []


@pytest.mark.parametrize("spelling", ["+/8=", "+/8", "-_8=", "-_8", "+_8=="])
def test_a_file_is_read_in_each_base64_that_the_rules_accept(spelling):
    judged = Judged(turn(chunk([{"raw": spelling}])))
    assert (judged.verdicts, judged.exchanges[0].files[0].content) == ([], b"\xfb\xff")


def test_an_answer_under_the_id_from_before_the_reply_is_not_plain_silence():
    judged = Judged([*ASKED, CONFIRM, status("WORKING"), status("COMPLETED", "好"), timeout(4)])
    assert judged.verdicts == ["error resumed-unasked", "error silence"]
    assert "2 frame(s) came under other ids" in judged.findings[-1].message


def test_the_newest_id_on_an_earlier_task_is_laid_to_that_task():
    judged = Judged([*RUNNING, say("另一个", "r2"), status("COMPLETED", "好", "r2"), *answer("r2", "t2")])
    assert [(finding.rule, finding.prompt) for finding in judged.findings] == [("wrong-id", "去机场")]


def test_phones_stream_whatever_the_card_says_so_blocking_send_is_never_required():
    assert Judged([BLOCKING, error(-32601)], profile=AgentProfile(False)).verdicts == ["warning method-not-found"]


def test_method_not_found_in_another_dialect_is_an_error_only_if_that_dialect_was_chosen():
    script = [say(method="MessageStream"), error(-32601)]
    assert Judged(script).verdicts == ["warning method-not-found", "warning other-dialect"]
    assert Judged(script, dialect=DIALECTS["xiaoyi"]).verdicts == []
    assert Judged(script, dialect=DIALECTS["MessageStream"]).verdicts == ["error method-not-found"]


def test_a_finding_reads_as_a_timeline():
    script = [say("明早七点去机场"), 4.1, task(), 88.6, status("COMPLETED", "好"), 20.3, chunk(name="ride-order")]
    assert str(Judged(script).findings[0]).splitlines() == [
        'error  artifact-after-end  ride, "明早七点去机场"',
        "  +0.0 ms   -> SendStreamingMessage",
        "  +4.1 ms   <- task SUBMITTED",
        "  +92.7 ms  <- status COMPLETED",
        '  +113.0 ms <- artifact "ride-order"      <-- here',
        "The turn ended at COMPLETED. Xiaoyi stops reading there, so the user never sees this artifact. Send it first.",
    ]


@pytest.mark.parametrize(
    ("first", "second", "late"),
    [
        (SOUND, [NEXT, task(id="r2", task="t2")], chunk()),
        (SOUND, [NEXT], chunk(id=OMIT)),
        (SOUND, [NEXT], chunk(id="r2")),
        (ASKED, [CONFIRM], chunk()),
        ([article_say(), article(state="completed")], [article_say("t2", "r2")], article()),
    ],
)
def test_a_late_frame_fails_its_own_test_and_not_the_next(first, second, late):
    findings = []
    checker = Checker(findings.append)
    for checker.test, script in (("first", first), ("second", [*second, late])):
        exchanges = [checker.feed(event) for event in events(script)]
    assert [(f.rule, f.test) for f in findings if f.fails] == [("artifact-after-end", "first")]
    assert not exchanges[0].ended
    assert not exchanges[0].findings


def test_a_waived_rule_is_reported_with_its_reason_and_fails_nothing():
    [finding] = Judged([*SOUND, chunk()], waivers={"artifact-after-end": "Known."}).findings
    assert (finding.waived, finding.fails) == ("Known.", False)


def test_repeats_become_a_count_while_each_exchange_keeps_its_own():
    script = [
        e
        for n in range(40)
        for e in (say(id=f"r{n}"), *answer(f"r{n}", f"t{n}"), *[chunk(id=f"r{n}", task=f"t{n}")] * 2)
    ]
    judged = Judged(script)
    assert [finding.count for finding in judged.findings] == [2, 2, 2, 2, 72]
    assert all(len(exchange.findings) == 1 for exchange in judged.exchanges)


@pytest.mark.parametrize(
    ("script", "state"),
    [
        ([article(), article_status("processing"), article(state="completed")], TaskState.COMPLETED),
        ([article(task_id="own"), article_status("COMPLETED", "own")], TaskState.COMPLETED),
        ([article(task_id=OMIT), article(state="completed", task_id=OMIT)], TaskState.COMPLETED),
        ([article_status("CREATED"), ARTICLE_CANCEL, article_status("canceled")], TaskState.CANCELED),
        (
            [
                article(),
                ARTICLE_CANCEL,
                raw({"method": "tasks/cancel", "result": {"taskId": "t1", "state": "canceled"}}),
            ],
            TaskState.CANCELED,
        ),
        ([article(), ARTICLE_CANCEL, article(state="completed")], TaskState.COMPLETED),
        (
            [
                article(state="completed"),
                request("context/clear", {"contextId": "c1"}, "r2"),
                raw({"method": "context/clear", "result": {"ok": True}}),
            ],
            TaskState.COMPLETED,
        ),
        (
            [article(state="completed"), request("context/clear", {"contextId": "c1"}, "r2"), reply({}, "r2")],
            TaskState.COMPLETED,
        ),
    ],
)
def test_tasks_send(script, state):
    judged = Judged([article_say(), *script], dialect=DIALECTS["tasks-send"])
    assert (judged.verdicts, judged.all_ended, judged.exchanges[0].state) == ([], True, state)


def test_the_stored_task_is_not_part_of_the_resumed_turn():
    stored = task("INPUT_REQUIRED", "确认吗？", "r2", artifacts=[artifact("报价")])
    resumed = Judged([*ASKED, CONFIRM, stored, 10, status("COMPLETED", "已下单", "r2")]).exchanges[1]
    assert (resumed.text, resumed.states) == ("已下单", [TaskState.COMPLETED])
    assert (resumed.first_frame_ms, resumed.first_content_ms) == (1, 11)


def test_a_cancelled_stream_ends_cancelled():
    stream, answer = Judged(STOPPED).exchanges
    assert stream.state is answer.state is TaskState.CANCELED
