"""What follows from input that Xiaoyi is not known to send is a warning, and nothing else is excused."""

import pytest

from hmbridge.protocol import Event, Kind
from hmbridge.protocol.limits import MAX_GREETING_FRAMES, MAX_UNASKED
from hmbridge.protocol.redaction import Redactor
from tests.hmbridge.protocol.script import (
    RUNNING,
    Judged,
    answer,
    cancel,
    chunk,
    error,
    paste,
    raw,
    request,
    say,
    status,
    task,
    timeout,
    turn,
    verdicts,
)

CONNECTED, LEFT = Event(Kind.CONNECTED), Event(Kind.DISCONNECTED, raw="host")
CRASH, DEAD_PROXY = Event(Kind.CRASH, raw="TypeError"), Event(Kind.REFUSED, raw="disconnected 9")
MALFORMED = [Event(Kind.REQUEST, raw="{"), error(-32700, None)]
CHIPS = say(method="PerceptionSuggest")
OVERLAPPING = [*RUNNING, say(id="r2"), *answer("r2", "t1")]
WELCOME = raw({"type": "welcome"})

CASES = {
    "no answer to a cancel": ([*RUNNING, cancel(), timeout(4), chunk(), status("COMPLETED")], ["warning silence"]),
    "a crash on a cancel": ([*RUNNING, cancel(), CRASH], ["error crash"] * 2),
    "a crash on a get": ([*turn(), request("GetTask", {"id": "t1"}, "r2"), CRASH], ["warning crash"]),
    "text for a blocking send": ([say(method="SendMessage"), raw("no")], ["warning not-json"]),
    "text for chips": ([CHIPS, raw("no")], ["warning not-json"]),
    "bad chips": ([CHIPS, task(), chunk([{}]), status("COMPLETED")], ["error empty-part"]),
    "a turn dropped for a newer one": (
        [*RUNNING, say(id="r2"), *answer("r2", "t2"), timeout(1)],
        ["warning no-ending"],
    ),
    "silence after a malformed request": ([*MALFORMED, say(), timeout(3)], ["warning silence"]),
    "silence a turn later": ([*MALFORMED, *turn(), say(id="r2"), timeout(7)], ["error silence"]),
    "a late frame after a malformed request": ([*MALFORMED, *turn(), chunk()], ["error artifact-after-end"]),
    "silence while abandoned work goes on": (
        [*RUNNING, LEFT, CONNECTED, say(id="r2"), timeout(6)],
        ["warning silence"],
    ),
    "silence after a plain reconnect": ([*turn(), LEFT, CONNECTED, say(id="r2"), timeout(7)], ["error silence"]),
    "a crash on a dead proxy": (
        [*RUNNING, LEFT, CONNECTED, say(id="r2"), DEAD_PROXY, CRASH],
        ["warning crash", "warning dead-proxy"],
    ),
    "a crash on connecting": ([*MALFORMED, LEFT, Event(Kind.CREATED), CRASH], ["error crash"]),
    "a greeting that crosses the request": ([CONNECTED, say(), WELCOME, *turn()[1:]], ["warning unasked-frame"]),
    "a greeting in A2A": ([*turn(), LEFT, CONNECTED, chunk(id="hi", task="hi")], ["warning unasked-frame"]),
    "a greeting and nothing more": ([CONNECTED, say(), WELCOME, timeout(2)], ["error unknown-envelope"]),
    "a greeting on an old connection": ([CONNECTED, *turn(), say(id="r2"), WELCOME], ["error unknown-envelope"]),
}


@pytest.mark.parametrize("case", CASES)
def test_verdict(case):
    script, expected = CASES[case]
    assert Judged(script).verdicts == expected


def test_an_overlap_that_xiaoyi_made_is_not_excused():
    assert "warning task-id-reused" in Judged(OVERLAPPING).verdicts
    assert "error task-id-reused" in verdicts(paste(OVERLAPPING))


def test_a_greeting_has_a_limit():
    assert Judged([CONNECTED, say(), *[WELCOME] * (MAX_GREETING_FRAMES + 1)]).all_ended


def test_unasked_frames_become_a_flood_on_one_connection():
    some = [CONNECTED, *[WELCOME] * MAX_UNASKED]
    assert "error flood" not in Judged(some * 2).verdicts
    assert "error flood" in Judged([*some, WELCOME]).verdicts


def test_a_recorded_finding_is_found_again_with_or_without_its_words():
    recorded = Event(Kind.FINDING, raw="wrong-dialect It said 机密.")
    [plain], [redacted] = Judged([recorded]).findings, Judged([Redactor().redact(recorded)]).findings
    assert (plain.fails, plain.message) == (True, "It said 机密.")
    assert (redacted.rule, "机密" in redacted.message) == ("wrong-dialect", False)
    assert Judged([Event(Kind.FINDING, raw="no-such-rule")]).findings == []


def test_a_crash_between_turns_belongs_to_the_turn_that_it_is_laid_to():
    judged = Judged(turn())
    assert judged.checker.feed(CRASH) is judged.exchanges[0]
