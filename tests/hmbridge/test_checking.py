import random

import pytest

from hmbridge import recording
from hmbridge.checking import check_file
from hmbridge.errors import UsageError
from hmbridge.recording import Header
from tests.hmbridge.protocol.examples import EXAMPLES, SOUND
from tests.hmbridge.protocol.script import RUNNING, Judged, article, article_say, chunk, say, status, task, verdicts
from tests.hmbridge.test_recording import record

LATE = "".join(f"I Ride: {event.raw}\n" for event in (*SOUND, chunk()))


@pytest.mark.parametrize("redact", [False, True])
def test_a_recording_gets_the_verdict_of_its_live_run(tmp_path, redact):
    for rule, (failing, _) in EXAMPLES.items():
        checked = check_file(record(tmp_path / f"{rule}.jsonl", failing, redact=redact))
        assert verdicts(checked.findings) == Judged(failing).verdicts


def test_findings_say_where(tmp_path):
    path = record(tmp_path / "a.jsonl", [*SOUND, chunk()])
    [f] = check_file(path).findings
    assert (f.file, f.line, f.agent, f.test, f.device) == (str(path), 6, "ride", "test_books", "PHONE")


def test_a_recording_that_stops_in_mid_turn_is_not_the_agents_fault(tmp_path):
    assert verdicts(check_file(record(tmp_path / "a.jsonl", RUNNING)).findings) == ["warning no-ending"]


def test_a_recording_in_another_dialect_says_so(tmp_path):
    path = record(tmp_path / "a.jsonl", [article_say(), article(state="completed")], Header(dialect="tasks-send"))
    assert verdicts(check_file(path).findings) == ["warning other-dialect"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_windows_saves_them(tmp_path, encoding, newline):
    recorded = record(tmp_path / "a.jsonl", [*SOUND, chunk()]).read_text("utf-8")
    for text, line in ((LATE, 6), (recorded, 7)):
        path = tmp_path / "小艺 log.txt"
        path.write_text(f"\n{text}\n", encoding, newline=newline)
        [finding] = check_file(path).findings
        assert (finding.rule, finding.line, finding.prompt) == ("artifact-after-end", line, "去机场")


def test_hilog_cuts_through_a_character(tmp_path):
    lines = [event.raw.encode() for event in (say(), task(), chunk("字" * 2_000), status("COMPLETED"))]
    lines[2] = lines[2][: lines[2].index("字".encode()) + 3_901]
    (tmp_path / "log").write_bytes(b"\n".join(lines))
    assert verdicts(check_file(tmp_path / "log").findings) == ["warning line-cut"]


def test_a_huge_line_is_a_finding_and_the_next_lines_keep_their_numbers(tmp_path):
    script = [say(), task(), chunk("x" * 5_000_000), status("COMPLETED", "好"), chunk()]
    (tmp_path / "log").write_text("\n".join(event.raw for event in script), "utf-8")
    findings = check_file(tmp_path / "log").findings
    assert [(f.rule, f.line) for f in findings] == [("frame-too-large", 3), ("artifact-after-end", 5)]


def test_a_line_without_end_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "MAX_SKIPPED_CHARS", 2_000_000)
    (tmp_path / "log").write_text("x" * 5_000_000)
    with pytest.raises(UsageError, match="is a line of over"):
        check_file(tmp_path / "log")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no frames"),
        (b'I Ride: <private>\n{"level":"info"}\n', "has no frames"),
        (b'{\n  "jsonrpc": "2.0",\n  "id": "r1"\n}\n', "not pretty-printed"),
        (b'I Ride: {"jsonrpc":"2.0","id":"r1","res\n', "no whole frame"),
        (b'{"format":1,"dialect":"tasks-send"}\n', "recording with no frames"),
        (LATE.encode("gbk"), "Save it as UTF-8"),
    ],
)
def test_bad_input_is_not_a_pass(tmp_path, content, message):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        check_file(tmp_path / "log")


def test_fuzzed_files_give_a_result_or_a_usage_error(tmp_path):
    samples = [LATE.encode(), LATE.encode("utf-16"), record(tmp_path / "a.jsonl", [*SOUND, chunk()]).read_bytes()]
    rng, outcomes = random.Random(0), set()
    for _ in range(600):
        data = bytearray(rng.choice(samples))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 9)] = rng.choice(
                [rng.randbytes(2), b"\n", b'"', b"\\", b"9" * 400, b"", b"{"]
            )
        (tmp_path / "fuzzed").write_bytes(data)
        try:
            outcomes.add(bool(check_file(tmp_path / "fuzzed").findings))
        except UsageError:
            outcomes.add("refused")
    assert outcomes >= {True, "refused"}
