import csv
import json
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from benchmarks.made_up_runs import entries, run_info, write_journal
from hmbridge.text import printable
from hmbridge_reports.journal import Note, RunEnded, RunFinding, Sample, TestResult
from hmbridge_reports.publish import publish
from hmbridge_reports.results import load
from hmbridge_reports.terminal import summary
from tests.hmbridge_reports.examples import ERROR, hostile_run, stored_run

OUTPUTS = ["report.html", "summary.md", "samples.csv", "junit.xml", "allure-results/environment.properties"]


def rows(run):
    with (run / "samples.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("virtual", [True, False])
def test_every_output_names_the_mode_and_build_and_marks_virtual_timings(tmp_path, virtual):
    report = publish(write_journal(tmp_path, entries(run_info(virtual=virtual), 5)))
    for text in [summary(report), *((tmp_path / name).read_text(encoding="utf-8") for name in OUTPUTS)]:
        assert "hosted" in text
        assert "debug" in text
        assert bool(re.search("say nothing about a real phone|,virtual,", text)) is virtual


def test_a_slower_run_exits_1_though_its_own_verdict_is_passed(tmp_path):
    baseline = stored_run(tmp_path / "base", slowed=0.5)
    report = publish(write_journal(tmp_path / "new", entries(run_info(), seed=1)), baseline=[baseline])
    assert (report.results.verdict, report.exit_status) == ("passed", 1)
    assert summary(report).splitlines()[-1] == "SLOWER THAN THE BASELINE"


def test_a_baseline_that_cannot_be_used_does_not_cost_the_report(tmp_path):
    baseline = stored_run(tmp_path / "base", count=3, virtual=False)
    report = publish(write_journal(tmp_path / "new", entries(run_info(), 3)), baseline=[baseline])
    assert (report.exit_status, load(tmp_path / "new").verdict) == (2, "passed")
    assert "mix virtual and real" in summary(report)
    assert "mix virtual and real" in (tmp_path / "new" / "report.html").read_text(encoding="utf-8")


def test_the_summary_tells_only_what_pytest_has_not(tmp_path):
    warning = replace(ERROR, rule="risky", severity="warning")
    content = [
        TestResult("a", "failed", message=str(ERROR), findings=[ERROR, warning]),
        TestResult("b", "passed", findings=[warning]),
        RunFinding(replace(ERROR, rule="late", test="a")),
        Note("The heat guard is waived.", device="A"),
    ]
    report = publish(write_journal(tmp_path, content))
    heads = re.findall("^(?:error|warning|- ).*", summary(report), re.MULTILINE)
    assert heads == ["error  late", "warning  risky    (2 times)", "- A: The heat guard is waived."]
    assert "error  artifact-after-end" in summary(report, after_pytest=False)


def test_the_csv_holds_every_sample_and_the_failures(tmp_path):
    turns = [Sample("A", "a", "订车", 1, {"total": [ms]}, failed=ms > 5) for ms in (1.5, 2, 9, 9)]
    publish(write_journal(tmp_path, turns))
    assert [(row["scenario"], row["ms"], row["failures"]) for row in rows(tmp_path)] == [
        ("订车", "1.5", ""),
        ("订车", "2.0", ""),
        ("订车", "", "2"),
    ]


@pytest.mark.parametrize(
    ("message", "category"),
    [
        ("hmbridge.errors.AgentFault: error  silence\nlab fault: in the agent's words", "Agent faults"),
        ("AssertionError: assert 1 < 0", "Agent faults"),
        ("hmbridge.errors.LabFault: unplugged\nAssertionError", "Lab faults (not the agent's)"),
        ("lab fault: too hot", "Lab faults (not the agent's)"),
        ("hmbridge.lab.recovery.PhoneBroken: it stayed broken", "Lab faults (not the agent's)"),
        ("hmbridge.errors.HarnessLimit: no such kit", "Limits of this mode or phone"),
    ],
)
def test_allure_keeps_lab_faults_apart(tmp_path, message, category):
    publish(write_journal(tmp_path, [RunEnded()]))
    categories = json.loads((tmp_path / "allure-results" / "categories.json").read_text())
    assert [one["name"] for one in categories if re.fullmatch(one.get("messageRegex", ""), message)] == [category]


class TestHostileTextStaysText:
    """tests/hmbridge_reports/test_page.py does the same for the page, in a browser."""

    @pytest.fixture(scope="class")
    @classmethod
    def published(cls, tmp_path_factory):
        run = hostile_run(tmp_path_factory.mktemp("run"))
        return run, publish(run, baseline=[hostile_run(tmp_path_factory.mktemp("base"))])

    def test_in_the_terminal(self, published):
        text = summary(published[1])
        assert r"\x1b[2J" in text
        assert printable(text) == text
        assert not re.search("^#", text, re.MULTILINE)

    def test_in_markdown(self, published):
        text = (published[0] / "summary.md").read_text(encoding="utf-8")
        html = MarkdownIt("commonmark").enable("table").render(text)
        ours = {"h2", "h3", "p", "strong", "blockquote", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}
        assert set(re.findall(r"<(\w+)", html)) == ours
        assert "<td>=cmd|' /C calc'!A0 &lt;script&gt;alert(1)" in html
        assert "@all" not in html
        assert printable(text) == text

    def test_in_a_spreadsheet(self, published):
        cells = [part for row in rows(published[0]) for cell in row.values() for part in cell.split(";")]
        assert any(cell.startswith("'=cmd") for cell in cells)
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@")) or "\n" in cell or printable(cell) != cell]

    def test_in_junit(self, published):
        root = ElementTree.parse(published[0] / "junit.xml").getroot()
        assert "<script>alert(1)</script>" in root.find(".//failure").text
        assert root.find(".//script") is None

    def test_in_allures_environment(self, published):
        lines = (published[0] / "allure-results" / "environment.properties").read_text(encoding="ascii").splitlines()
        assert all(re.match(r"[a-z_256]+=", line) for line in lines)
        assert lines[0].endswith(r"\u4f60\u597d")
