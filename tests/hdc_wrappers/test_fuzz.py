"""Whatever a server or a phone sends, a call gives a result or an HdcError."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdc_wrappers import HdcError, LogRecord, parse_log_line
from hdc_wrappers.apps import app_error, parse_processes
from hdc_wrappers.crashes import crash_time
from hdc_wrappers.description import parse_description
from hdc_wrappers.forwarding import parse_rules
from hdc_wrappers.installer import install_error
from hdc_wrappers.replies import failure, parse_targets
from tests.hdc_wrappers.fakes import frame

PIECES = [
    *(
        "[Fail]",
        "[E000002]",
        "[Empty]",
        "Ver: ",
        "Connected",
        "[Forward]",
        "tcp:1",
        "\t",
        "\r\n",
        "\n",
        " ",
        "@@\n",
        "-",
    ),
    *("code:", "error: ", "Error Code:", "  Error Message:", "capacity: ", "temperature: ", "screenLocked ", "true"),
    *("1800000000.123", "02-30 25:61:61.000", "  1  1 I A03d00/", "/", ": ", "jscrash-a.b-1-", "9" * 14, "9" * 5000),
    *("a.b", "²", "٣", "\0"),
]
replies = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join)


@settings(max_examples=400)
@given(replies)
def test_parsers(reply):
    with suppress(HdcError):
        assert all(isinstance(target.hint, str) for target in parse_targets(reply))
    for error in (failure("S", "x", reply), install_error("S", "x", reply), app_error("S", "x", reply)):
        assert str(error).startswith("S: ")
    assert all(rule.serial in reply for rule in parse_rules(reply))
    assert all(process.name.startswith("a.b") for process in parse_processes(reply, "a.b"))
    assert parse_description(reply).locked in (True, False, None)
    assert isinstance(crash_time(reply, "a.b", "+0800"), float | None)


@settings(max_examples=300)
@given(st.from_regex(r"[0-9]{1,13}\.[0-9]{1,10}|([0-9]{2}[-: ]){4}[0-9]{2}\.[0-9]{3}", fullmatch=True), replies)
def test_hilog_lines_with_any_time(time, rest):
    for line in (rest, f"{time}  1  1 I A03d00/T: {rest}"):
        record = parse_log_line(line)
        assert record is None or record.text in str(record)


names = st.from_regex(r"[a-z.]{1,9}(:[a-z]{1,5})?", fullmatch=True)


@given(st.integers(0, 2**41), st.integers(0, 2**22), st.none() | names, names, st.text().filter(str.isprintable))
def test_a_written_line_is_read_back(ms, pid, process, tag, text):
    source = f"{process}/{tag}" if process else tag
    line = f"{ms // 1000:10}.{ms % 1000:03} {pid:5} {pid:5} W C01317/{source}: {text}"
    assert parse_log_line(line) == LogRecord(ms / 1000, pid, pid, "W", "C01317", process, tag, text)


@pytest.mark.parametrize("filler", [" ", "\n", "1", "1 ", ":", "screenLocked ", "Error Code:1 ", "a-"])
def test_long_repetitive_replies_end(filler):
    reply = filler * 200_000  # a parser that took quadratic time would run into the suite's time limit
    assert parse_log_line(reply) is None
    assert parse_processes(reply, "a.b") == []
    assert parse_description(f"@@\n@@\n@@\n{reply}@@\n{reply}").battery_percent is None
    assert crash_time(reply, "a.b", "+0800") is None
    assert app_error("S", "x", reply).code is None


@given(replies, st.binary(max_size=12), st.booleans())
def test_calls(server, reply, tail, as_output):
    def answer(call):
        if as_output and call.marker:
            call.output(reply)
        call.connection.sendall(frame(reply) + tail)

    server.on("", answer)
    phone = server.phone
    for call in (
        server.hdc.version,
        server.hdc.device,
        phone.describe,
        phone.now,
        phone.logs,
        lambda: phone.remove_forward(1, 2),
        lambda: read_all(phone.test("a.b", "m", "r")),
        lambda: read_all(phone.follow_logs()),
    ):
        try:
            call()
        except HdcError as error:
            assert str(error)  # noqa: PT017


def read_all(stream):
    with stream:
        return list(stream)
