"""How often `hmbridge compare` is right, by simulation.

Each trial draws a baseline and a new run of 12 series, with 100 log-normal samples (sigma 0.25) in each. Every series
of every run is also scaled by its own log-normal drift. Where a build is made slower, that is done to one series, and
it counts as caught only if that series is called slower. The trials are seeded, so the figures do not depend on the
machine.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from benchmarks.figures import Figure
from hmbridge_reports.comparison import Comparison, compare
from hmbridge_reports.model import Results, Series
from hmbridge_reports.percentiles import estimate

SERIES = 12
SAMPLES = 100
SIGMA = 0.25
MEDIAN_MS = 200
TRIALS = 1000

Harm = Callable[[np.random.Generator], NDArray[np.float64] | float]


def unchanged(_: np.random.Generator) -> float:
    return 1


def all_turns_slower(_: np.random.Generator) -> float:
    return 1.35


def some_turns_much_slower(random: np.random.Generator) -> NDArray[np.float64]:
    return np.where(random.random(SAMPLES) < 0.15, 5.0, 1.0)


def _run(random: np.random.Generator, drift: float, harm: Harm = unchanged) -> Results:
    samples = MEDIAN_MS * random.lognormal(0, SIGMA, (SERIES, SAMPLES)) * random.lognormal(0, drift, (SERIES, 1))
    samples[0] *= harm(random)
    series = [Series("A", "agent", "scenario", turn, "total", row) for turn, row in enumerate(samples.tolist())]
    return Results(verdict="passed", series=series)


def percent_slower(trials: int, harm: Harm, *, drift: float = 0.03, baseline_runs: int = 1) -> float:
    random = np.random.default_rng(1)

    def trial() -> Comparison:
        return compare([_run(random, drift) for _ in range(baseline_runs)], _run(random, drift, harm))

    comparisons = (trial() for _ in range(trials))
    verdicts = [one.verdict if harm is unchanged else one.series[0].verdict for one in comparisons]
    return 100 * verdicts.count("slower") / trials


def percent_covered(trials: int, percentile: float) -> float:
    """How often a percentile's interval holds the true one."""
    random, truth, hits = np.random.default_rng(1), np.exp(SIGMA * ndtri(percentile / 100)), 0
    for _ in range(trials):
        found = estimate(random.lognormal(0, SIGMA, SAMPLES).tolist(), percentile)
        hits += found.low_ms <= truth <= found.high_ms
    return 100 * hits / trials


def percent_change_covered(trials: int, *, drift: float, baseline_runs: int) -> float:
    """How often the interval of a series' change holds the true change, which is none."""
    random = np.random.default_rng(1)
    comparisons = (
        compare([_run(random, drift) for _ in range(baseline_runs)], _run(random, drift)) for _ in range(trials)
    )
    hits = [row.change_low_ms <= 0 <= row.change_high_ms for one in comparisons for row in one.series]
    return 100 * sum(hits) / len(hits)


def run() -> list[Figure]:
    many = {"drift": 0.05, "baseline_runs": 5}
    return [
        Figure("Unchanged builds called slower, 3% drift", percent_slower(TRIALS, unchanged), "%", at_most=2),
        Figure("Caught: one series 35% slower", percent_slower(TRIALS, all_turns_slower), "%", at_least=95),
        Figure("Caught: 15% of its turns 5x as long", percent_slower(TRIALS, some_turns_much_slower), "%", at_least=90),
        Figure(
            "Unchanged builds called slower, 5% drift, 5 baseline runs",
            percent_slower(TRIALS, unchanged, **many),
            "%",
            at_most=5,
        ),
        Figure("The 95% interval of p50 holds the true value", percent_covered(10 * TRIALS, 50), "%", at_least=95),
        Figure("The 95% interval of p95 holds the true value", percent_covered(10 * TRIALS, 95), "%", at_least=95),
        # These intervals aim at their rate, not above it, so they get a point for the simulation's luck.
        Figure(
            "The 90% interval of a change holds it, no drift",
            percent_change_covered(TRIALS, drift=0, baseline_runs=1),
            "%",
            at_least=89,
        ),
        Figure(
            "The 90% interval of a change holds it, 5% drift, 5 baseline runs",
            percent_change_covered(TRIALS, **many),
            "%",
            at_least=89,
        ),
    ]
