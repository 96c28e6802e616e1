import pytest
from msgspec.structs import replace

from hmbridge_reports.folding import fold_entries
from hmbridge_reports.journal import Budget, Note, RunEnded, RunFinding, RunInfo, Sample, TestResult
from tests.hmbridge_reports.examples import ERROR, finished, sample

PASSED, FAILED, LAB_FAULT = (TestResult(outcome, outcome) for outcome in ("passed", "failed", "lab-fault"))


@pytest.mark.parametrize(
    ("content", "verdict", "status"),
    [
        ([PASSED, TestResult("b", "not-exercised"), Note("recovered")], "passed", 0),
        ([TestResult("b", "not-exercised")], "lab-fault", 3),
        ([], "lab-fault", 3),
        (
            [PASSED, RunFinding(replace(ERROR, severity="warning")), RunFinding(replace(ERROR, waived="known"))],
            "passed",
            0,
        ),
        ([PASSED, FAILED], "failed", 1),
        ([PASSED, RunFinding(ERROR)], "failed", 1),
        ([PASSED, LAB_FAULT], "lab-fault", 3),
        ([PASSED, Note("too few phones", lab_fault=True)], "lab-fault", 3),
        ([LAB_FAULT, FAILED], "failed", 1),
    ],
)
def test_verdict(content, verdict, status):
    results = finished(*content)
    assert (results.verdict, results.exit_status) == (verdict, status)


@pytest.mark.parametrize("rest", [[], [RunEnded(interrupted=True)], [RunInfo(tests_planned=2), RunEnded()]])
def test_an_incomplete_run_keeps_its_samples_and_never_passes(rest):
    results = fold_entries([RunInfo(), PASSED, sample(7), *rest])
    assert (results.verdict, results.complete, results.series[0].samples_ms) == ("lab-fault", False, [7])


def test_a_second_attempt_replaces_one_that_the_lab_spoiled():
    results = finished(
        sample(999, test="t"),
        TestResult("t", "lab-fault", "A"),
        sample(5, test="t", attempt=2, device="B"),
        TestResult("t", "passed", "B", attempt=2),
    )
    assert results.verdict == "passed"
    assert [(one.device, one.samples_ms) for one in results.series] == [("B", [5])]
    assert [test.device for test in results.superseded] == ["A"]


def test_an_agents_failure_is_never_retried_into_a_pass():
    assert finished(TestResult("t", "failed"), TestResult("t", "passed", attempt=2)).verdict == "failed"


def test_a_finding_names_its_test_and_phone():
    [finding] = finished(TestResult("t", "failed", "A", findings=[ERROR])).findings
    assert (finding.test, finding.device) == ("t", "A")


def test_a_lint_finding_from_each_worker_is_kept_once():
    assert finished(RunFinding(ERROR), RunFinding(ERROR)).findings == [ERROR]


def test_a_failed_turn_gives_no_timing_and_counts_against_each_metric():
    good = Sample("A", "ride", "book", 1, {"first_frame": [1], "total": [9], "chunk_gap": []})
    results = finished(good, sample(0.1, metric="first_frame", failed=True))
    assert [(one.metric, one.samples_ms, one.failures) for one in results.series] == [
        ("first_frame", [1], 1),
        ("total", [9], 1),
    ]


@pytest.mark.parametrize(
    ("timings", "metrics"), [({}, ["first_frame", "first_content", "total"]), ({"cancel": []}, ["cancel"])]
)
def test_turns_that_all_fail_still_make_series(timings, metrics):
    results = finished(Sample("A", "ride", "book", 1, timings, failed=True))
    assert [(one.metric, one.failures) for one in results.series] == [(metric, 1) for metric in metrics]


def test_a_broken_budget_fails_the_run_with_no_test_asserting_it():
    assert finished(sample(11), budgets=[Budget("total", 50, 10)]).verdict == "failed"


@pytest.mark.parametrize(
    ("due", "default", "content", "verdict"),
    [
        (True, False, [], "failed"),
        (True, False, [LAB_FAULT], "lab-fault"),
        (True, True, [], "passed"),
        (False, False, [], "passed"),
    ],
)
def test_an_unmeasured_budget_fails_a_run_that_should_have_measured_it(due, default, content, verdict):
    budgets = [Budget("cancel", 50, 10, default=default)]
    assert finished(sample(), *content, budgets=budgets, budgets_due=due).verdict == verdict
