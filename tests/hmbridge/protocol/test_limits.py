import gc
import sys

import pytest

from hmbridge.protocol import Checker, checker, ledger
from hmbridge.protocol.limits import MAX_TURN_FRAMES, REMEMBERED_TURNS, REMEMBERED_UNASKED
from tests.hmbridge.protocol.script import (
    ASKED,
    CONFIRM,
    RUNNING,
    Judged,
    answer,
    cancel,
    chunk,
    error,
    raw,
    say,
    status,
    task,
)


def test_an_endless_stream_is_ended_and_holds_no_more():
    judged = Judged([*RUNNING, *[status("WORKING")] * (MAX_TURN_FRAMES + 500)])
    assert (judged.verdicts, judged.all_ended) == (["error flood"], True)
    assert len(judged.exchanges[0].frames) == MAX_TURN_FRAMES + 1


def test_so_is_one_of_large_frames(monkeypatch):
    monkeypatch.setattr(checker, "MAX_TURN_CHARS", 1_000_000)
    judged = Judged([*RUNNING, chunk(), *[chunk("x" * 100_000, append=True)] * 30])
    assert judged.verdicts == ["error flood"]
    assert len(judged.exchanges[0].text) < 1_100_000


@pytest.mark.parametrize("text", ["[" * 200_000, '{"a":' * 40_000, '"\\' * 100_000, "9" * 100_000, '{"a":1e999}'])
def test_hostile_frames_get_a_finding(text):
    assert [finding.severity for finding in Judged([say(), raw(text)]).findings] == ["error"]


def test_unasked_frames_are_counted_not_kept():
    judged = Judged([raw("hello")] * 1_000)
    assert len(judged.checker.unasked) == REMEMBERED_UNASKED
    counts = [finding.count for finding in judged.findings if finding.rule == "unasked-frame"]
    assert (len(counts), sum(counts)) == (5, 1_000)


def test_memory_is_flat_over_many_turns(monkeypatch):
    monkeypatch.setattr(ledger, "REMEMBERED_TURNS", 50)
    live = Checker(lambda finding: None)

    def blocks_after(numbers):
        for n in numbers:
            ids = {"id": f"r{n}", "task": f"t{n}", "context": f"c{n}"}
            reply = say(**ids | {"id": f"s{n}"})
            endings = [
                [chunk(**ids), status("COMPLETED", **ids), chunk(**ids)],
                [status("INPUT_REQUIRED", **ids)],
                [status("INPUT_REQUIRED", **ids), reply, *answer(f"s{n}", f"u{n}", f"d{n}")],
                [cancel(f"x{n}", f"t{n}"), status("CANCELED", **ids), error(-32002, f"x{n}")],
            ]
            for event in (say(id=f"r{n}"), task(**ids), *endings[n % 4]):
                live.feed(event)
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(range(200))
    assert blocks_after(range(200, 1_400)) - before < 200


def test_a_task_that_we_forgot_is_not_held_against_the_agent():
    others = [event for n in range(REMEMBERED_TURNS + 1) for event in (say(id=f"o{n}"), error(99911113, f"o{n}"))]
    assert Judged([*ASKED, *others, CONFIRM, status("COMPLETED", "好", "r2")]).verdicts == []
