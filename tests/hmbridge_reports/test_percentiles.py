import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.comparison import percent_covered
from hmbridge_reports.percentiles import estimate, samples_needed


def test_the_median_of_100_has_the_textbook_ranks():
    found = estimate(list(range(1, 101)), 50)
    assert (found.low_ms, found.ms, found.high_ms) == (40, 50.5, 61)


@pytest.mark.parametrize(("percentile", "needed"), [(5, 72), (50, 6), (90, 36), (95, 72), (99, 368)])
def test_the_stated_number_of_samples_is_just_enough(percentile, needed):
    assert samples_needed(percentile) == needed
    assert estimate([1.0] * needed, percentile).supported
    assert not estimate([1.0] * (needed - 1), percentile).supported


@pytest.mark.parametrize("percentile", [0, 100])
def test_no_number_of_samples_bounds_an_extreme(percentile):
    found = estimate([1.0] * 1000, percentile)
    assert (found.ms, found.supported, found.needed) == (1, False, None)


@given(count=st.integers(1, 400), percentile=st.integers(1, 99))
def test_the_exact_chance_that_an_interval_misses_is_at_most_5_percent(count, percentile):
    found, share = estimate(list(range(count)), percentile), percentile / 100
    low = -1 if found.low_ms is None else int(found.low_ms)
    high = count if found.high_ms is None else int(found.high_ms)
    covered = sum(math.comb(count, k) * share**k * (1 - share) ** (count - k) for k in range(low + 1, high + 1))
    assert covered >= 0.95


@pytest.mark.parametrize("percentile", [50, 95])
def test_intervals_cover_the_true_value_at_their_stated_rate(percentile):
    assert 95 <= percent_covered(2000, percentile) < 99.5
