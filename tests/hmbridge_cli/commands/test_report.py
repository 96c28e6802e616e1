import shutil

import pytest
from click.testing import CliRunner

from benchmarks.made_up_runs import entries, run_info, write_journal
from hmbridge_cli.main import main
from hmbridge_reports.journal import Note, RunInfo
from hmbridge_reports.results import load
from tests.hmbridge_reports.examples import stored_run


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def hosts(tmp_path):
    return [stored_run(tmp_path / "night" / device, count=5, devices=[device]) for device in "AB"]


def report(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)], catch_exceptions=False)


def contents(*folders):
    return {file: file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file()}


def test_one_runs_report_goes_into_it_and_leaves_its_results_alone(hosts):
    file = hosts[0] / "results.json"
    file.write_bytes(file.read_bytes().replace(b'{"format"', b'{"ours":1, "format"'))
    before = file.read_bytes()
    result = report(hosts[0], "--language", "ZH")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, str(hosts[0] / "report.html"))
    assert "通过" in (hosts[0] / "summary.md").read_text(encoding="utf-8")
    assert file.read_bytes() == before


def test_a_killed_run_is_reported_as_a_lab_fault(tmp_path):
    write_journal(tmp_path / "run", list(entries(run_info(), 5))[:-1])
    result = report("run")
    assert (result.exit_code, len(load(tmp_path / "run").series[0].samples_ms)) == (3, 5)
    assert "interrupted or killed" in result.stdout


def test_merged_output_goes_to_a_new_folder_each_time(tmp_path, hosts):
    before = contents(*hosts)
    assert [report(*hosts).exit_code, report("night", hosts[0]).exit_code] == [0, 0]
    first, second = map(load, (tmp_path / "hmbridge-results").glob("report-*"))
    assert (tmp_path / "hmbridge-results" / ".gitignore").read_text("utf-8") == "*\n"
    assert first == second
    assert [(one.device, len(one.samples_ms)) for one in first.series if one.metric == "total"] == [("A", 5), ("B", 5)]
    assert contents(*hosts) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["night", "--out", "night/A"], "one of the runs being read"),
        (["night/A", "--out", "night/B"], "another run's results"),
        (["night/A", "--baseline", "night/B", "--out", "night/B"], "one of the runs being read"),
        (["night", "--out", "night"], "would hide the runs"),
        (["nowhere"], "does not exist"),
        (["night/A", "--baseline", "empty"], "holds no"),
    ],
)
def test_bad_usage_writes_nothing(tmp_path, hosts, arguments, message):
    (tmp_path / "empty").mkdir()
    before = contents(tmp_path)
    result = report(*arguments)
    assert (result.exit_code, contents(tmp_path)) == (2, before)
    assert message in result.stderr


def test_a_report_among_its_own_runs_can_be_written_again_and_counts_nothing_twice(tmp_path, hosts):
    for _ in range(2):
        assert report("night", "--out", "night/merged").exit_code == 0
        assert len(load(tmp_path / "night" / "merged").series[0].samples_ms) == 5


def test_a_merged_report_stands_in_for_runs_that_are_gone(tmp_path, hosts):
    report("night", "--out", "merged")
    shutil.rmtree(tmp_path / "night")
    stored_run(tmp_path / "late", count=5, devices=["C"])
    assert report("merged", "late", "--out", "all").exit_code == 0
    assert {one.device for one in load(tmp_path / "all").series} == set("ABC")


def test_with_several_builds_the_verdict_is_that_of_the_last_tested(tmp_path):
    stored_run(tmp_path / "runs" / "z", "1.0", day=1, count=5, slowed=9)
    stored_run(tmp_path / "runs" / "a", "1.1", day=2, count=5)
    assert report("runs", "--out", "out").exit_code == 0
    assert load(tmp_path / "out").provenance.apps[0].version == "1.1"
    assert "2 builds" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_host_that_died_before_it_knew_the_build_is_not_passed_over(tmp_path, hosts):
    write_journal(tmp_path / "night" / "C", [RunInfo("2027-01-01T01:59:00+08:00"), Note("No phone.", lab_fault=True)])
    result = report("night", "--out", "out")
    assert result.exit_code == 3
    assert "No phone." in result.stdout
