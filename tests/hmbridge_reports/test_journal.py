import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.made_up_runs import entries, run_info, write_journal
from hmbridge.errors import UsageError
from hmbridge_reports import journal
from hmbridge_reports.journal import Journal, Note, RunEnded, journal_files, read_journal
from hmbridge_reports.results import fold
from tests.hmbridge_reports.examples import sample


def read(folder):
    return [entry for file in journal_files(folder) for entry in read_journal(file)]


def test_an_entry_can_be_read_before_the_journal_is_closed(tmp_path):
    with Journal(tmp_path, "gw0") as writer:
        writer.write(sample())
        assert read(tmp_path) == [sample()]


def test_a_name_used_twice_loses_nothing(tmp_path):
    write_journal(tmp_path, [Note("first")])
    write_journal(tmp_path, [Note("second")])
    assert read(tmp_path) == [Note("first"), Note("second")]


def test_a_kill_at_any_byte_keeps_every_whole_line(tmp_path):
    written = [Note("明早七点"), Note("去机场"), RunEnded()]
    [file] = journal_files(write_journal(tmp_path, written))
    whole = file.read_bytes()
    for size in range(len(whole)):
        file.write_bytes(whole[:size])
        whole_lines = whole[: size + 1].count(b"\n")
        assert read(tmp_path) == written[: max(whole_lines - 1, 0)]


def test_damage_in_the_middle_is_a_lab_fault_and_spares_the_rest(tmp_path):
    [file] = journal_files(write_journal(tmp_path, [sample(1), sample(2), sample(3), RunEnded()]))
    file.write_bytes(file.read_bytes().replace(b"[2]", b"[2"))
    results = fold(tmp_path)
    assert (results.verdict, results.series[0].samples_ms) == ("lab-fault", [1, 3])
    assert "damaged" in results.notes[0].text


def test_half_an_emoji_and_numpy_numbers_are_stored(tmp_path):
    write_journal(tmp_path, [Note("a\ud83d"), sample(np.float32(1.5))])
    assert read(tmp_path) == [Note("a?"), sample(1.5)]


@pytest.mark.parametrize("ms", [float("nan"), float("inf"), -1])
def test_a_timing_that_is_no_duration_is_refused_where_it_is_made(ms):
    with pytest.raises(UsageError, match="milliseconds"):
        sample(ms)


def test_a_newer_format_and_an_endless_line_are_refused(tmp_path, monkeypatch):
    [file] = journal_files(write_journal(tmp_path, []))
    file.write_text('{"entry":"Header","format":2}\n')
    with pytest.raises(UsageError, match="Upgrade"):
        read(tmp_path)
    monkeypatch.setattr(journal, "MAX_LINE_BYTES", 10)
    with pytest.raises(UsageError, match="over 10 bytes"):
        read(tmp_path)


@given(place=st.floats(0, 1), noise=st.binary(max_size=12))
def test_any_damage_gives_results_or_a_message(tmp_path_factory, place, noise):
    [file] = journal_files(write_journal(tmp_path_factory.mktemp("run"), entries(run_info(), 3)))
    whole = file.read_bytes()
    at = int(place * len(whole))
    file.write_bytes(whole[:at] + noise + whole[at + len(noise) :])
    try:
        outcome = fold(file.parent.parent).verdict
    except UsageError as error:
        outcome = str(error)
    assert outcome in ("passed", "failed", "lab-fault") or str(file) in outcome
