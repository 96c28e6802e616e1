from datetime import UTC, datetime, timedelta

import pytest

from hdc_wrappers import CommandFailed, HdcTimeout, LogRecord, parse_log_line

BUFFER = """\
1800000000.100   100   101 I A03d00/JSAPP: one
1800000000.200   200   201 E A00000/com.example.demo/demo: two
1800000000.250 <6> [4294.967295] a kernel line
1800000000.300   200   201 W A00000/a/b: three
"""


@pytest.mark.parametrize(
    ("source", "process", "tag", "text"),
    [
        ("A01b05/AOD: a: b/c", None, "AOD", "a: b/c"),
        ("A01B05/com.ohos.sceneboard/AOD: 你好\r", "com.ohos.sceneboard", "AOD", "你好"),
        ("A01B05/com.example.demo:agent/my tag:  x", "com.example.demo:agent", "my tag", " x"),
        ("A01B05/AOD:", None, "AOD", ""),
    ],
)
def test_both_line_forms(source, process, tag, text):
    record = parse_log_line(f"1800000000.123  4321 14330 E {source}")
    assert record == LogRecord(1800000000.123, 4321, 14330, "E", "A01B05", process, tag, text)


def test_a_record_prints_as_hilog_does():
    record = parse_log_line("1800000000.123  4321 14330 E A01B05/app/AOD: x")
    assert str(record) == "01-15 08:00:00.123  4321 14330 E A01B05/app/AOD: x"


@pytest.mark.parametrize("days_ago", [0, 200, 360])
def test_a_date_with_no_year_is_the_latest_such(days_ago):
    when = datetime.now().replace(hour=12, minute=0, second=0, microsecond=0) - timedelta(days_ago)
    assert parse_log_line(f"{when:%m-%d %H:%M:%S}.000  1  1 I A03d00/JSAPP: x").time == when.timestamp()


@pytest.mark.parametrize("line", ["", "Slow reader missed log lines: 3", "13-45 10:00:00.001  1  1 I A03d00/T: x"])
def test_other_lines(line):
    assert parse_log_line(line) is None


@pytest.mark.parametrize(
    ("filters", "options", "texts"),
    [
        ({}, "", ["one", "two", "three"]),
        ({"since": 1800000000.2009, "until": 1800000000.29}, "", ["two"]),
        ({"pids": [200], "tags": ["demo", "JSAPP"]}, " -P 200 -T demo,JSAPP", ["two"]),
        ({"pids": range(95, 101)}, "", ["one"]),
        ({"tags": "a/b"}, " -T a/b", ["three"]),
        ({"tags": ["^demo"]}, "", []),
    ],
)
def test_slices(server, filters, options, texts):
    server.on_shell("hilog", BUFFER)
    assert [record.text for record in server.phone.logs(**filters)] == texts
    assert server.commands == [f"hilog -x -v epoch{options}"]


def test_a_hilog_that_fails_is_not_an_empty_log(server):
    server.on_shell("hilog", "Permission denied [CODE: -31]\n")
    with pytest.raises(CommandFailed, match="Permission denied"):
        server.phone.logs()
    with server.phone.follow_logs() as stream, pytest.raises(CommandFailed, match="Permission denied"):
        stream.read()


def test_following_times_out_in_a_flood_of_other_lines(server):
    def flood(call):
        call.output("1800000000.000  1  1 I A00000/ours: first\n", status=None)
        while True:
            call.send(BUFFER * 100)

    server.on("hilog", flood)
    with server.phone.follow_logs(tags=["ours"]) as stream:
        assert stream.read().text == "first"
        with pytest.raises(HdcTimeout):
            stream.read(0.05)


def test_crash_logs_are_this_apps_since_then_in_the_phones_zone(sh_server):
    sh_server.tool("date", "echo +0800")
    wanted = ["cppcrash-a.b-20020045-20270102080000", "jscrash-a.b:agent-20020045-20270102080001123.log"]
    others = ["jscrash-a.b-20020045-20270102075959999.log", "appfreeze-a.b2-20020046-20270102090000000.log", "notes"]
    for name in wanted + others:
        (sh_server.data / "log/faultlog/faultlogger" / name).write_bytes(name.encode() + b"\xff")
    found = sh_server.phone.crash_logs("a.b", since=datetime(2027, 1, 2, tzinfo=UTC).timestamp() + 0.5)
    assert [(log.name, log.text) for log in found] == [(name, f"{name}\ufffd") for name in wanted]
