"""For each rule, a conversation that breaks it and a near twin that does not."""

from hmbridge.protocol import Event, Kind
from tests.hmbridge.protocol.script import (
    ASKED,
    CONFIRM,
    OMIT,
    RUNNING,
    answer,
    article,
    article_say,
    artifact,
    bare,
    cancel,
    card,
    chunk,
    directive,
    error,
    message,
    raw,
    reply,
    request,
    say,
    status,
    task,
    task_body,
    timeout,
    turn,
)


def nested(depth):
    return {"k": nested(depth - 1)} if depth else 1


def edit(event, old, new):
    assert old in event.raw
    return raw(event.raw.replace(old, new))


def pieces(pause):
    return [chunk("a"), pause, chunk("b", append=True), pause, chunk("c", append=True, last=True), status("COMPLETED")]


def stamped(*seconds):
    return turn(*(status("WORKING", timestamp=f"2027-01-05T09:00:0{second}.000Z") for second in seconds))


def ending(state, said=None):
    return [say(), task(), status(state, said)]


SOUND = turn()
STOPPED = [*RUNNING, cancel(), status("CANCELED"), bare("CANCELED")]
RESUMED = [*ASKED, CONFIRM, status("WORKING", id="r2"), status("COMPLETED", "已下单", "r2")]
DONE = task_body("COMPLETED", artifacts=[artifact()])
CLOUD = {
    "taskId": "t1",
    "kind": "artifact-update",
    "final": True,
    "artifact": artifact([{"kind": "text", "text": "好"}]),
}
NEXT = say(id="r2", context="c1")
BLOCKING = say(method="SendMessage")
NO_HISTORY = request("GetTask", {"id": "t1", "historyLength": 0}, "r2")

EXAMPLES = {
    "not-json": ([say(), raw("好的，已收到")], SOUND),
    "unknown-envelope": (
        [say(), raw({"code": 0, "data": "好的"})],
        turn(edit(chunk(), '"result": {', '"result": {"metadata": {}, ')),
    ),
    "foreign-dialect": ([say(), reply(CLOUD)], SOUND),
    "not-json-rpc": (turn(edit(chunk(), '"jsonrpc": "2.0", ', "")), turn(chunk())),
    "wrong-id": (turn(chunk(id="other")), turn(chunk())),
    "mixed-result": (
        [say(), reply({"task": task_body("WORKING"), "message": message("好")}), status("COMPLETED", "好")],
        SOUND,
    ),
    "missing-field": (turn(chunk(context=OMIT)), turn(chunk(unknownKey=1))),
    "wrong-type": (turn(status("WORKING", "查询中", role=0)), turn(chunk([{"text": "好", "url": None}]))),
    "snake-case": (turn(edit(chunk(), "artifactId", "artifact_id")), turn(directive(order_no=1))),
    "unknown-state": (turn(status("working")), turn(status("WORKING"))),
    "cancelled-spelling": (ending("CANCELLED"), ending("CANCELED")),
    "unknown-role": (turn(status("WORKING", "查询中", role="agent")), turn(status("WORKING", "查询中"))),
    "wrong-role": (turn(status("WORKING", "查询中", role="ROLE_USER")), turn(status("WORKING", "查询中"))),
    "foreign-key": (turn(chunk([{"type": "text", "text": "好"}])), turn(directive(type="order", kind="taxi"))),
    "timestamp-format": (turn(status("WORKING", timestamp="2027-01-05T17:00:00+08:00")), stamped(1)),
    "split-character": (turn(edit(chunk("?"), "?", "\\ud83d")), turn(edit(chunk("?"), "?", "\\ud83d\\ude95"))),
    "frame-too-large": (turn(chunk("字" * 70_000)), turn(chunk("字" * 60_000))),
    "frame-near-limit": (turn(chunk("字" * 67_000)), turn(chunk("x" * 199_000))),
    "frame-too-deep": (turn(directive(k=nested(100))), turn(directive(k=nested(90), text="[{" * 200))),
    "silence": ([say(), timeout()], [say(), error(99911113)]),
    "no-ending": ([*RUNNING, timeout()], ASKED),
    "long-silence": (turn(100_001), turn(60_000, status("WORKING"), 60_000)),
    "no-first-frame": ([say(), status("WORKING"), chunk(), status("COMPLETED")], RESUMED),
    "second-task-frame": ([say(), task(), reply({"task": DONE})], SOUND),
    "bare-message": ([say(), reply({"message": message("好的")})], [BLOCKING, reply({"message": message("好的")})]),
    "ended-by-task-frame": ([say(), reply({"task": DONE})], [BLOCKING, reply({"task": DONE})]),
    "artifact-after-end": ([*SOUND, chunk()], turn(chunk())),
    "status-after-end": ([*SOUND, status("WORKING")], turn(status("WORKING"))),
    "repeated-ending": ([*SOUND, status("COMPLETED")], STOPPED),
    "resumed-unasked": ([*ASKED, status("COMPLETED", "已下单")], RESUMED),
    "back-to-submitted": (turn(status("WORKING"), status("SUBMITTED")), turn(status("SUBMITTED"), status("WORKING"))),
    "out-of-order": (stamped(2, 1), stamped(1, 1, 2)),
    "task-changed": ([*ASKED, CONFIRM, *answer("r2", "t2")], RESUMED),
    "task-id-reused": ([*SOUND, NEXT, *answer("r2", "t1")], [*SOUND, NEXT, *answer("r2", "t2")]),
    "task-lost": ([*ASKED, CONFIRM, error(-32001, "r2")], [*ASKED, CONFIRM, error(99911200, "r2")]),
    "context-changed": (turn(chunk(context="c2")), turn(chunk())),
    "context-replaced": ([*SOUND, NEXT, *answer("r2", "t2", "c2")], [*SOUND, say(id="r2"), *answer("r2", "t2", "c2")]),
    "work-after-cancel": ([*STOPPED, chunk()], [*RUNNING, cancel(), chunk(), status("CANCELED"), bare("CANCELED")]),
    "cancel-ignored": (
        [*RUNNING, cancel(), bare("WORKING"), status("COMPLETED", "好")],
        [*RUNNING, cancel(), bare("WORKING"), status("CANCELED")],
    ),
    "ending-contradicted": ([*SOUND, cancel(), bare("CANCELED")], [*SOUND, cancel(), bare("COMPLETED")]),
    "chunk-after-last": (turn(chunk(last=True), chunk(append=True)), turn(chunk(last=True), chunk(name="a2"))),
    "append-to-nothing": (turn(chunk(append=True, last=True)), turn(*pieces(1)[:-1])),
    "artifact-replaced": (turn(chunk("明天"), chunk("有雨")), turn(chunk("明天"), chunk("明天有雨"))),
    "artifact-unfinished": (turn(chunk(), chunk(append=True)), turn(chunk())),
    "no-parts": (turn(chunk([])), turn(chunk(""))),
    "empty-part": (turn(chunk([{"mediaType": "text/plain"}])), turn(chunk([{"text": ""}]))),
    "mixed-part": (turn(chunk([{"text": "好", "data": {}}])), turn(chunk([{"text": "好"}, {"data": {}}]))),
    "data-is-array": (turn(chunk([{"data": [1]}])), turn(directive(items=[1]))),
    "file-not-base64": (turn(chunk([{"raw": "no base64"}])), turn(chunk([{"raw": "aGk="}]))),
    "directive-malformed": (turn(directive(thinking={"text": "想"})), turn(directive(thinking="想"))),
    "card-malformed": (turn(card(payload={"no": 4})), turn(card())),
    "card-ability": (turn(card(abilityName="EntryAbility")), turn(card(moduleName="entry"))),
    "empty-answer": ([say(), task(), directive(thinking="想"), status("COMPLETED")], ending("COMPLETED", "好")),
    "no-question": (
        ending("INPUT_REQUIRED"),
        ending("INPUT_REQUIRED", [{"data": {"uiSession": {"action": "CREATE"}}}]),
    ),
    "failure-unexplained": (ending("FAILED"), ending("FAILED", "没有车")),
    "not-streamed": ([say(), task(), 900, *pieces(1)], [say(), task(), 900, *pieces(60)]),
    "other-dialect": ([article_say(), article(state="completed")], SOUND),
    "method-not-found": ([say(), error(-32601)], [say(method="GetOpening", parts=[]), error(-32601)]),
    "request-refused": ([say(), error(-32600)], [say(), error(-32603)]),
    "context-expiry-loop": (
        [say(), error(99911222)],
        [say(context="old"), error(99911222), say(id="r2"), *answer("r2", "t1")],
    ),
    "result-not-bare-task": ([*RUNNING, cancel(), task("CANCELED", id="r2")], STOPPED),
    "blocking-returned-early": (
        [BLOCKING, task("WORKING")],
        [say(method="SendMessage", configuration={"returnImmediately": True}), task("WORKING")],
    ),
    "history-not-trimmed": (
        [*SOUND, NO_HISTORY, bare("COMPLETED", history=[message("好")])],
        [*SOUND, NO_HISTORY, bare("COMPLETED")],
    ),
    "bad-request-accepted": ([say(task="nope"), *answer("r1", "t1")], [say(task="nope"), error(-32001)]),
    "wrong-error-code": ([*SOUND, cancel(), error(-32603, "r2")], [*SOUND, cancel(), error(-32002, "r2")]),
    "unasked-frame": ([raw("欢迎"), *SOUND], SOUND),
    "crash": (
        [*RUNNING, Event(Kind.CRASH, raw="TypeError: x\n  at onData")],
        [*RUNNING, Event(Kind.LIMIT, raw="@kit.LocationKit"), Event(Kind.CRASH, raw="Error")],
    ),
    "thread-blocked": ([say(), Event(Kind.BLOCKED, raw="10")], turn(3_000)),
    "disconnected": (
        [*RUNNING, Event(Kind.DISCONNECTED, raw="agent")],
        [*RUNNING, Event(Kind.DISCONNECTED, raw="host")],
    ),
    "dead-proxy": (
        [*RUNNING, Event(Kind.DISCONNECTED, raw="host"), Event(Kind.REFUSED, raw="disconnected 120")],
        [*RUNNING, Event(Kind.DISCONNECTED, raw="host")],
    ),
    "flood": ([*RUNNING, Event(Kind.OVERFLOW, raw="900")], turn(*[status("WORKING")] * 500)),
}
