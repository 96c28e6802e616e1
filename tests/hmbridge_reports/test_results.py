import json
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from benchmarks.made_up_runs import entries, run_info, write_journal
from hmbridge.errors import UsageError
from hmbridge_reports import results as stored
from hmbridge_reports.folding import fold_entries
from hmbridge_reports.journal import Budget, RunEnded, RunFinding, TestResult
from hmbridge_reports.publish import publish_runs
from hmbridge_reports.results import fold, load, merge, save
from tests.hmbridge_reports.examples import ERROR, bare_run, finished, results, sample, series, stored_run

FORMAT_1 = Path(__file__).parent / "format-1"


def test_what_is_saved_is_loaded(tmp_path):
    run = fold_entries([*entries(run_info(), 5), TestResult("t", "failed", findings=[ERROR])])
    save(run, tmp_path)
    assert load(tmp_path) == run


@pytest.mark.parametrize("read", [load, fold])
def test_the_files_of_the_first_release_still_open(read):
    """Teams pin a release's results as their baseline for years. Never regenerate this example."""
    run = read(FORMAT_1)
    total = next(one for one in run.series if one.metric == "total")
    assert (run.verdict, run.provenance.virtual, run.provenance.models()) == ("failed", True, {"A": "Virtual Phone"})
    assert (total.scenario, total.samples_ms, total.failures) == ("订车", [120.5, 98.25], 1)
    assert (run.findings[0].rule, run.findings[0].timeline[1].here) == ("artifact-after-end", True)
    assert (run.budgets, run.turns[0].link_ms) == ([Budget("total", 95, 300)], [3.5, 3.5])
    assert run.tests[0].evidence == {"recording": "evidence/order.jsonl"}


def test_the_promised_keys_are_enough_and_unknown_ones_are_ignored(tmp_path):
    finding = {"rule": "r", "severity": "error", "message": "m", "later": 1}
    bare_run(tmp_path / "run", [1, 2.5], verdict="failed", findings=[finding], provenance={"x": 1}, later=[{}])
    report, _ = publish_runs([tmp_path / "run"])
    assert (report.exit_status, report.results.series[0].samples_ms) == (1, [1, 2.5])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows_reads_the_same(tmp_path, encoding):
    run = stored_run(tmp_path / "夜间 测试", count=3, scenarios=["订车"])
    before, file = load(run), run / "results.json"
    text = json.dumps(json.loads(file.read_bytes()), indent=2, ensure_ascii=False)
    file.write_text(text, encoding=encoding, newline="\r\n")
    assert load(run) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2, "verdict": {"changed": "shape"}}', "format 2.*Upgrade"),
        ('{"format": 1, "verdict": "passed", "series": [{"dev', "cut short"),
        ("", "cut short"),
        pytest.param('{"format": 1, "x": ' + "[" * 100_000, "damaged", id="deep"),
        ('{"format": 1, "verdict": "fine"}', r"\$\.verdict"),
        ('{"name": "another tool"}', "does not hold hmbridge's results"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_it(tmp_path, text, message):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(UsageError, match=message) as caught:
        load(tmp_path)
    assert str(tmp_path) in str(caught.value)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "results.json").open("wb") as file:
        file.truncate(stored.MAX_BYTES + 1)
    with pytest.raises(UsageError, match="over the limit of 64 MB"):
        load(tmp_path)


def test_a_report_made_during_a_run_does_not_hide_what_came_later(tmp_path):
    save(fold(write_journal(tmp_path, [sample(1)])), tmp_path)
    write_journal(tmp_path, [sample(2)])
    assert load(tmp_path).series[0].samples_ms == [1, 2]


def test_two_hosts_merge_into_what_one_run_over_all_their_phones_gives():
    def on(*devices):
        tests = [TestResult("t", "failed", device, findings=[ERROR]) for device in devices]
        return fold_entries([*entries(run_info(), 9, devices=devices), RunFinding(ERROR), *tests])

    merged, whole = merge([on("C", "A"), on("B")]), on("A", "B", "C")
    assert len(merged.provenance.run_ids) == 2
    assert replace(merged, provenance=replace(merged.provenance, run_ids=whole.provenance.run_ids)) == whole


def test_runs_on_one_phone_pool_their_samples_and_keep_the_worst_verdict():
    budgets = [Budget("total", 50, 10)]
    merged = merge([finished(sample(99), budgets=budgets), finished(sample(1), sample(2), budgets=budgets)])
    assert (sorted(merged.series[0].samples_ms), merged.verdict) == ([1, 2, 99], "failed")


def test_a_killed_host_makes_the_merged_run_a_lab_fault():
    merged = merge([finished(sample()), fold_entries([sample(device="B"), RunEnded(interrupted=True)])])
    assert (merged.verdict, merged.complete) == ("lab-fault", False)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"mode": "system"}, "different modes"),
        ({"virtual": True}, "virtual and real"),
        ({"apps": run_info().apps}, "builds"),
    ],
)
def test_runs_that_measure_different_things_are_not_merged(other, message):
    with pytest.raises(UsageError, match=message):
        merge([results(series([1]), mode="hosted"), results(series([1]), **other)])


def test_the_modules_that_every_test_process_imports_are_light():
    code = (
        "import sys, hmbridge_reports.results; print({'numpy', 'scipy', 'jinja2', 'pygal', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_example_in_the_docs_loads(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "reports.md").read_text(encoding="utf-8")
    (tmp_path / "results.json").write_text(page.split("```json")[1].split("```")[0], encoding="utf-8")
    assert load(tmp_path).series[0].samples_ms == [612.4, 587.9]
