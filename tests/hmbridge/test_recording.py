import pytest

from hmbridge.errors import UsageError
from hmbridge.protocol import Event, Kind
from hmbridge.recording import Header, RecordingWriter, append_event, read_recording
from tests.hmbridge.protocol.script import PROFILE, card, chunk, directive, events, raw, say, status, task, turn

HEADER = Header(test="test_books", device="PHONE", agents={"ride": PROFILE})


def record(path, script, header=HEADER, **options):
    with RecordingWriter(path, header, **options) as writer:
        for event in events(script):
            writer.write(event)
    return path


def test_events_come_back_as_written(tmp_path):
    script = turn(raw("line\nbreak\u2028\r"))
    header, read = read_recording(record(tmp_path / "新 run" / "a.jsonl", script))
    assert (header, list(read)) == (HEADER, list(enumerate(events(script), 2)))


def test_each_event_is_on_disk_at_once(tmp_path):
    with RecordingWriter(tmp_path / "a.jsonl", HEADER) as writer:
        writer.write(say())
        assert [event for _, event in read_recording(writer.path)[1]] == [say()]


def test_a_late_frame_is_added_to_a_closed_recording(tmp_path):
    path = record(tmp_path / "a.jsonl", turn())
    append_event(path, chunk())
    assert list(read_recording(path)[1])[-1] == (6, chunk())


def test_keys_are_never_written(tmp_path):
    path = record(tmp_path / "a.jsonl", [Event(Kind.AUTH_REQUEST, raw="SECRET"), Event(Kind.AUTH_REPLY, raw="SECRET")])
    assert b"SECRET" not in path.read_bytes()
    assert len(list(read_recording(path)[1])) == 2


def test_redaction_leaves_no_word_and_keeps_the_times(tmp_path):
    script = [
        say("SECRET 机场"),
        task(task="SECRET"),
        status("WORKING", "SECRET"),
        chunk("机场", name="SECRET"),
        directive(id="SECRET", state="SECRET", SECRET=13800138000, message={"type": "SECRET"}),
        card(payload="SECRET", summary="机场"),
        chunk([{"url": "https://SECRET", "filename": "SECRET"}]),
        raw("SECRET"),
        raw({"reply": "SECRET"}),
        raw('{"id":"SECRET'),
        Event(Kind.CRASH, raw="Error: SECRET"),
    ]
    path = record(tmp_path / "a.jsonl", script, redact=True)
    text = path.read_text("utf-8")
    assert [word for word in ("SECRET", "机", "场", "13800138000") if word in text] == []
    header, read = read_recording(path)
    assert header.redacted
    assert [(e.kind, e.phone_ns) for _, e in read] == [(e.kind, e.phone_ns) for e in events(script)]


def test_the_unfinished_last_line_of_a_killed_run_is_left_out(tmp_path):
    path = record(tmp_path / "a.jsonl", turn())
    path.write_bytes(path.read_bytes()[:-20])
    assert len(list(read_recording(path)[1])) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a recording"),
        ('{"format":2}', "Upgrade hmbridge"),
        ('{"format":1,"agents":3}', "damaged header"),
        ('{"format":1,"dialect":"x"}', "unknown dialect"),
        ('{"format":1}\n\nnonsense\n', r"a\.jsonl:3 is not an event"),
        pytest.param('{"format":1}\n{"x":' + "[" * 100_000 + "\n", "is not an event", id="deep"),
        pytest.param('{"format":1}\n{"kind":"frame","raw":"' + "x" * 3_000_000, "is not an event", id="long"),
    ],
)
def test_damaged_files_are_named(tmp_path, text, message):
    path = tmp_path / "a.jsonl"
    path.write_text(text)
    with pytest.raises(UsageError, match=message):
        list(read_recording(path)[1])
