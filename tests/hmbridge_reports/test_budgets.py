import pytest

from hmbridge_reports.budgets import judge, judge_samples
from hmbridge_reports.journal import Budget
from tests.hmbridge_reports.examples import sample, series

ONE_TO_101 = series(range(1, 102))


@pytest.mark.parametrize(
    ("limit", "passed", "words"),
    [
        (200, True, "within"),
        (96, True, "probably within"),
        (95.9, False, "probably over budget"),
        (50, False, "over budget"),
    ],
)
def test_the_estimate_decides_and_its_interval_is_shown(limit, passed, words):
    [judgement] = judge([Budget("total", 95, limit)], [ONE_TO_101])
    assert judgement.passed is passed
    assert f"ms: {words}; 96.0 ms (95% interval: 91.0 to 101; n=101)" in str(judgement)


def test_one_failed_turn_fails_the_budget():
    [judgement] = judge([Budget("total", 50, 1000)], [series([1] * 99, failures=1)])
    assert not judgement.passed
    assert "1 turn failed" in str(judgement)


@pytest.mark.parametrize("measured", [[], [series([])], [series([1], metric="cancel")], [series([1], scenario="x")]])
def test_a_budget_with_nothing_measured_is_not_passed(measured):
    [judgement] = judge([Budget("total", 50, 1000, "book")], measured)
    assert not judgement.passed
    assert "not measured" in str(judgement)


def test_a_percentile_that_the_samples_cannot_support_says_so():
    [judgement] = judge([Budget("total", 99, 1000)], [ONE_TO_101])
    assert "too few samples, needs 368" in str(judgement)


def test_a_fast_phone_does_not_hide_a_slow_one():
    judgements = judge([Budget("total", 50, 10)], [series([1] * 99), series([20], device="B")])
    assert [(one.series.device, one.passed) for one in judgements] == [("A", True), ("B", False)]


def test_a_scenarios_budget_replaces_the_general_one_and_the_teams_replaces_ours():
    budgets = [Budget("total", 50, 1, default=True), Budget("total", 50, 10), Budget("total", 50, 99, "slow")]
    judgements = judge(budgets, [series([5]), series([50], scenario="slow")])
    assert [(one.series.scenario, one.budget.limit_ms) for one in judgements] == [("book", 10), ("slow", 99)]


def test_a_test_is_judged_only_on_what_it_measured():
    budgets = [Budget("my_lookup", 50, 5), Budget("cancel", 50, 5), Budget("my_lookup", 90, 5, "other")]
    [judgement] = judge_samples(budgets, [sample(6, metric="my_lookup")])
    assert judgement.status == "over"
