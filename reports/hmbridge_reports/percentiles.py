"""Percentiles, with intervals that assume nothing about the shape of the distribution."""

import math
from collections.abc import Sequence
from functools import lru_cache

import msgspec
lazy import numpy as np
lazy from scipy.special import bdtr  # scipy.stats takes a second to import

CONFIDENCE = 0.95
_EACH_SIDE = (1 - CONFIDENCE) / 2


class Estimate(msgspec.Struct, frozen=True):
    percentile: float
    count: int
    ms: float
    low_ms: float | None  # None: too few samples to bound it on this side
    high_ms: float | None

    @property
    def supported(self) -> bool:
        return self.low_ms is not None and self.high_ms is not None

    @property
    def needed(self) -> int | None:
        return samples_needed(self.percentile)


def samples_needed(percentile: float) -> int | None:
    """The fewest samples that bound this percentile on both sides. No number bounds the extremes."""
    share = max(percentile, 100 - percentile) / 100
    return math.ceil(math.log(_EACH_SIDE) / math.log(share)) if share < 1 else None


def percentile_of(samples_ms: Sequence[float], percentile: float) -> float | None:
    return float(np.percentile(samples_ms, percentile)) if samples_ms else None


def estimate(samples_ms: Sequence[float], percentile: float) -> Estimate | None:
    if not samples_ms:
        return None
    ordered = np.sort(samples_ms)
    low, high = _bounding_ranks(len(ordered), percentile / 100)
    return Estimate(
        percentile,
        len(ordered),
        float(np.percentile(ordered, percentile)),
        float(ordered[low]) if low >= 0 else None,
        float(ordered[high]) if high < len(ordered) else None,
    )


@lru_cache(maxsize=256)
def _bounding_ranks(count: int, share: float) -> tuple[int, int]:
    """The number of samples below the true percentile is binomial, whatever their distribution."""
    at_most = bdtr(np.arange(count + 1), count, share)
    return int(np.searchsorted(at_most, _EACH_SIDE, side="right")) - 1, int(np.searchsorted(at_most, 1 - _EACH_SIDE))
