import pytest

from hmbridge.protocol import DIALECTS, Event, Kind, TaskState
from tests.hmbridge.protocol.examples import CLOUD
from tests.hmbridge.protocol.script import (
    ASKED,
    RUNNING,
    Judged,
    answer,
    article,
    article_say,
    bare,
    cancel,
    card,
    chunk,
    directive,
    error,
    raw,
    reply,
    say,
    status,
    task,
    timeout,
    turn,
)


def first(script, **options):
    return Judged(script, **options).exchanges[0]


def test_timings_follow_the_design():
    script = [
        Event(Kind.CREATED),
        30,
        say(),
        4,
        task(),
        6,
        status("WORKING", "查询中"),
        10,
        directive(thinking="想"),
        20,
        chunk("明天"),
        7,
        chunk("有雨", append=True, last=True),
        3,
        status("COMPLETED"),
    ]
    assert first(script).timings() == {
        "first_frame": [4],
        "first_content": [40],
        "chunk_gap": [7],
        "total": [50],
        "cold_first_frame": [34],
    }


@pytest.mark.parametrize("ending", [[status("CANCELED"), bare("CANCELED")], [bare("CANCELED"), status("CANCELED")]])
def test_cancel_is_timed_to_the_first_canceled(ending):
    stream = first([*RUNNING, 8, cancel(), 5, *ending])
    assert (stream.cancel_ms, stream.total_ms) == (5, 15)


def test_only_the_first_instance_of_a_process_starts_cold():
    script = [Event(Kind.CREATED), *turn(), Event(Kind.CREATED), say(id="r2"), *answer("r2", "t2")]
    assert [exchange.cold_first_frame_ms for exchange in Judged(script).exchanges] == [2, None]


def test_a_turn_that_never_ended_has_no_total():
    assert first([*RUNNING, timeout()]).timings() == {"first_frame": [1]}


def test_artifacts_are_put_back_together():
    order = [chunk('{"no":', name="order"), chunk("4}", name="order", append=True, last=True)]
    exchange = first([say(), task(), chunk("明"), *order, chunk("明天"), status("COMPLETED", "再见")])
    assert exchange.text == '明天\n{"no":4}\n再见'
    assert (exchange.artifact("order").json, exchange.artifact("order").chunks) == ({"no": 4}, 2)
    assert exchange.states == [TaskState.SUBMITTED, TaskState.COMPLETED]
    with pytest.raises(KeyError, match="the agent sent"):
        exchange.artifact("nope")


def test_a_late_artifact_is_not_what_the_user_sees():
    assert first([*turn(), chunk("迟到")]).text == "好的"


def test_question_and_error():
    assert first(ASKED).question == "确认吗？"
    assert first(turn()).question is None
    assert first([say(), error(99911113)]).error.code == 99911113


def test_directives_and_files():
    parts = [
        {"data": {"thinking": "先"}},
        {"data": {"thinking": "想"}},
        {"data": {"suggestionCandidates": [{"text": "叫车", "reply": "帮我叫车"}]}},
        {"data": {"openingTexts": {"openingText": "你好"}}},
        {"data": {"uiSession": {"action": "CREATE"}}},
        {"raw": "aGk=", "filename": "a.txt"},
    ]
    exchange = first(turn(chunk(parts), card()))
    assert exchange.thinking == "先想"
    assert exchange.suggestions == [{"text": "叫车", "reply": "帮我叫车"}]
    assert (exchange.opening, exchange.ui_session) == ({"openingText": "你好"}, {"action": "CREATE"})
    assert [(file.name, file.content) for file in exchange.files] == [("a.txt", b"hi")]
    assert [(each.ability, each.json) for each in exchange.cards] == [("OrderCard", {"no": 4})]


def test_the_articles_parts_and_cards():
    parts = [
        {"type": "text", "content": "航班"},
        {"type": "card", "content": {"n": 1}},
        {"type": "uiExtensionCard", "payload": {"n": 2}},
    ]
    loose = raw({"taskId": "t1", "artifactId": "a1", "partId": "p", "type": "text", "content": "…"})
    script = [article_say(), article("正在处理"), 9, loose, article(state="completed", name="a2", parts=parts)]
    exchange = first(script, dialect=DIALECTS["tasks-send"])
    assert (exchange.text, exchange.findings) == ("正在处理…\n航班", [])
    assert [each.json for each in exchange.cards] == [{"n": 1}, {"n": 2}]
    assert (exchange.first_frame_ms, exchange.first_content_ms) == (1, 10)


def test_a_reply_in_the_cloud_dialect_is_shown():
    exchange = first([say(), reply(CLOUD)])
    assert exchange.text == "好"
    assert '"kind": "artifact-update"' in exchange.findings[0].message


def test_the_timeline_keeps_both_ends():
    labels = [moment.label for moment in first(turn(*[status("WORKING")] * 1_000)).timeline()]
    assert labels[:2] == ["-> SendStreamingMessage", "<- task SUBMITTED"]
    assert (len(labels), labels[5].strip(), labels[-1]) == (14, "... 991 more", "<- status COMPLETED")
