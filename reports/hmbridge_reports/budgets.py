"""Whether each series keeps to the budgets that apply to it."""

from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from hmbridge.text import printable
from hmbridge_reports.journal import Budget, Sample
from hmbridge_reports.model import Series
from hmbridge_reports.percentiles import Estimate, estimate
from hmbridge_reports.series import series_of
from hmbridge_reports.words import Words

Status = Literal["within", "over", "failed-turns", "not-measured"]


class Judgement(msgspec.Struct):
    budget: Budget
    series: Series | None = None
    estimate: Estimate | None = None

    @property
    def status(self) -> Status:
        if self.series and self.series.failures:
            return "failed-turns"
        if self.estimate is None:
            return "not-measured"
        return "within" if self.estimate.ms <= self.budget.limit_ms else "over"

    @property
    def passed(self) -> bool:
        return self.status == "within"

    @property
    def broken(self) -> bool:
        return self.status in ("over", "failed-turns")

    @property
    def used(self) -> float:
        """The estimate as a share of the budget."""
        return self.estimate.ms / max(self.budget.limit_ms, 1e-3) if self.estimate else 0

    @property
    def close(self) -> bool:
        """The budget lies inside the interval, so another run could go the other way."""
        found = self.estimate
        if found is None or found.low_ms is None or found.high_ms is None:
            return False
        return found.low_ms <= self.budget.limit_ms < found.high_ms

    def __str__(self) -> str:
        return printable(Words().judgement(self))


def judge(budgets: Sequence[Budget], series: Sequence[Series]) -> list[Judgement]:
    """A judgement per budget and series, and one that is not passed for each budget that no series answers."""
    judgements = []
    for budget in budgets:
        covered = [one for one in series if _covers(budget, one)]
        judgements += [
            Judgement(budget, one, estimate(one.samples_ms, budget.percentile))
            for one in covered
            if not any(_overrides(other, budget) and _covers(other, one) for other in budgets)
        ]
        if not covered:
            judgements.append(Judgement(budget))
    return judgements


def judge_samples(budgets: Sequence[Budget], samples: Iterable[Sample]) -> list[Judgement]:
    """For a test that measures some of the scenarios and metrics. Budgets for the others are left to the run."""
    return [judgement for judgement in judge(budgets, series_of(samples)) if judgement.series]


def _covers(budget: Budget, series: Series) -> bool:
    return budget.metric == series.metric and budget.scenario in (None, series.scenario)


def _overrides(one: Budget, other: Budget) -> bool:
    """On the same percentile, the team's budget replaces ours, and a scenario's replaces the general one."""
    return one.percentile == other.percentile and _precedence(one) > _precedence(other)


def _precedence(budget: Budget) -> tuple[bool, bool]:
    return not budget.default, budget.scenario is not None
