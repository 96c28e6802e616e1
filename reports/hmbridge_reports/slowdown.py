"""Whether one series got slower, in the middle or in the tail. docs/reports.md explains the method.

Everything is worked out on a scale where the tolerance is the same distance everywhere: logarithmic for long times,
where it is a percentage, and linear for short ones, where it is the floor.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, chdtri, ndtri, stdtrit

from hmbridge_reports.journal import MAX_MS
from hmbridge_reports.model import Series

Values = NDArray[np.float64]  # sorted, on the scale
Where = Literal["middle", "tail", ""]

ALPHA = 0.05
TAIL = 0.05
# A slow path that few turns take shows best far out, and one that many take survives the baseline's own outliers.
TAIL_SHARES = (0.01, 0.02, 0.04, 0.08)
_MAX_POINTS = 400  # evenly spaced ranks stand in for a longer series, which keeps the pairs few
_TRIM = 0.1
_BORROWED_RUNS = 8  # the weight of the other series' drift in the estimate of one's own


@dataclass(frozen=True)
class Scale:
    tolerance: float  # as a share
    floor_ms: float

    @property
    def margin(self) -> float:
        return math.log1p(max(self.tolerance, 1e-9))

    @property
    def _knee_ms(self) -> float:
        return max(self.floor_ms, 1e-3) / self.margin

    def values(self, runs: Sequence[Series], *, with_failures: bool = False) -> Values:
        """The samples of these runs together. A turn that failed can rank as slower than any that answered."""
        failed = np.full(sum(run.failures for run in runs) if with_failures else 0, MAX_MS)
        ratio = np.sort(np.concatenate([*(run.samples_ms for run in runs), failed])) / self._knee_ms
        return np.asarray(np.log(np.maximum(ratio, 1)) + np.minimum(ratio, 1) - 1, dtype=np.float64)

    def ms(self, value: float) -> float:
        return self._knee_ms * (math.exp(value) if value > 0 else max(value + 1, 0))


class Drift(NamedTuple):
    """How far a run strays from the mean of its baseline's runs when the app has not changed."""

    deviation: float
    freedom: float  # how well that is known, as the degrees of freedom of Student's t


class Shift(NamedTuple):
    """How far the new samples lie above the baseline's. A bound that the samples cannot give is infinite."""

    size: float
    low: float
    high: float

    def widened(self, drift: Drift, alpha: float) -> Shift:
        extra = float(stdtrit(drift.freedom, 1 - alpha)) * drift.deviation
        below, above = math.hypot(self.size - self.low, extra), math.hypot(self.high - self.size, extra)
        return Shift(self.size, self.size - below, self.size + above)

    def within(self, margin: float) -> bool:
        return -margin < self.low and self.high < margin


class Evidence(NamedTuple):
    """The shifts that a verdict rests on. The strict ones have the series' part of the chance of a false alarm."""

    middle: Shift
    tail: Shift
    strict_middle: Shift
    strict_tails: list[Shift]

    def slower(self, margin: float) -> Where:
        if self.strict_middle.low > margin:
            return "middle"
        return "tail" if any(shift.low > margin for shift in self.strict_tails) else ""

    def faster(self, margin: float) -> Where:
        if self.strict_middle.high < -margin:
            return "middle"
        return "tail" if self.middle.high < margin and any(shift.high < -margin for shift in self.strict_tails) else ""

    def same(self, margin: float) -> bool:
        return self.middle.within(margin) and self.tail.within(2 * margin)

    def looks_slower(self, margin: float) -> bool:
        return max(self.middle.size, self.tail.size) > margin


def evidence(base: Values, new: Values, drift: Drift, alpha: float) -> Evidence:
    """`alpha` is the series' part of the chance of a false alarm. "Same" takes all series, so it needs no split."""
    each = alpha / len(TAIL_SHARES)
    return Evidence(
        middle_shift(base, new, ALPHA).widened(drift, ALPHA),
        tail_shift(base, new, TAIL, ALPHA).widened(drift, ALPHA),
        middle_shift(base, new, alpha).widened(drift, alpha),
        [tail_shift(base, new, share, each).widened(drift, each) for share in TAIL_SHARES],
    )


def middle_shift(base: Values, new: Values, alpha: float) -> Shift:
    """The Hodges-Lehmann estimate, with the bounds of the Mann-Whitney test at `alpha` on each side."""
    m, n = len(base), len(new)
    reach = float(ndtri(1 - alpha)) * math.sqrt((m + n + 1) / (12 * m * n)) + 0.5 / (m * n)
    differences = np.subtract.outer(_thinned(new), _thinned(base))
    if reach >= 0.5:
        return Shift(float(np.median(differences)), -math.inf, math.inf)
    return Shift(*map(float, np.quantile(differences, [0.5, 0.5 - reach, 0.5 + reach])))


def tail_shift(base: Values, new: Values, share: float, alpha: float) -> Shift:
    """The shift where the slowest `share` of the turns begins, with exact bounds at `alpha` on each side."""
    size = float(new[-_depth(new, share)] - base[-_depth(base, share)])
    return Shift(
        size, min(size, _least_rise(base, new, share, alpha)), max(size, -_least_rise(new, base, share, alpha))
    )


def _least_rise(base: Values, new: Values, share: float, alpha: float) -> float:
    depth = _depth(base, share)
    count = _too_many_above(depth, len(base), len(new), alpha)
    return float(new[-count] - base[-depth]) if count <= len(new) else -math.inf


@lru_cache(maxsize=1024)
def _too_many_above(depth: int, m: int, n: int, alpha: float) -> int:
    """How many of n new samples must beat the baseline's `depth`-th slowest for luck to be no explanation.

    If nothing changed, their number is beta-binomial, whatever the distribution.
    """
    above = np.arange(n + 1)
    ways = -np.log(n + 1) - betaln(above + 1, n - above + 1)
    chances = np.exp(ways + betaln(above + depth, n - above + m - depth + 1) - betaln(depth, m - depth + 1))
    return int(np.count_nonzero(np.cumsum(chances[::-1]) > alpha))


def _depth(values: Values, share: float) -> int:
    return math.ceil(round(len(values) * share, 6))


def _thinned(values: Values) -> Values:
    if len(values) <= _MAX_POINTS:
        return values
    ranks: NDArray[np.intp] = ((np.arange(_MAX_POINTS) + 0.5) * len(values) / _MAX_POINTS).astype(np.intp)
    return values[ranks]


def drifts(baselines: Sequence[Sequence[Values]]) -> list[Drift]:
    """The drift of each series, given the samples of each baseline run that has any.

    A few runs say little about one series' spread, so each estimate leans on those of the other series.
    """
    own = [_spread(runs) for runs in baselines]
    # The median ignores an erratic series. A variance from few runs is more often low than high, so it is scaled up.
    known = [one.between * one.freedom / float(chdtri(one.freedom, 0.5)) - one.noise for one in own if one.freedom]
    typical = max(float(np.median(known)), 0) if known else 0
    blended = [
        (one.freedom * (one.between - one.noise) + _BORROWED_RUNS * typical) / (one.freedom + _BORROWED_RUNS)
        for one in own
    ]
    freedom = _BORROWED_RUNS + sum(one.freedom for one in own) / 4  # series of one night are far from independent
    return [
        Drift(math.sqrt(max(variance, 0) * (1 + 1 / max(len(runs), 1))), freedom)
        for variance, runs in zip(blended, baselines, strict=True)
    ]


class _Spread(NamedTuple):
    freedom: int
    between: float  # the variance between the runs' trimmed means
    noise: float  # the part of it that sampling alone explains


def _spread(runs: Sequence[Values]) -> _Spread:
    if len(runs) < 2:
        return _Spread(0, 0, 0)
    centres, noises = [], []
    for values in runs:
        cut = int(len(values) * _TRIM)
        kept = values[cut : len(values) - cut]
        centres.append(kept.mean())
        noises.append(np.clip(values, kept[0], kept[-1]).var() * len(values) / len(kept) ** 2)
    return _Spread(len(runs) - 1, float(np.var(centres, ddof=1)), float(np.mean(noises)))
