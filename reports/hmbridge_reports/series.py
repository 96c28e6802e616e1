"""From measured turns to series, and from the series of several runs to one set."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from statistics import median_low

from hmbridge_reports.journal import Sample
from hmbridge_reports.model import Place, Series, Timeline, TurnDetail, metric_rank

_EVERY_TURN = {"first_frame", "first_content", "total"}
_DECIMALS = 3  # a microsecond


def grouped[T, K: Hashable](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def series_of(samples: Iterable[Sample]) -> list[Series]:
    """A failed turn gives no timing, since a quick error would flatter the agent; it counts against each metric."""
    parts = []
    for (place, test), turns in grouped(samples, lambda sample: (_place(sample), sample.test)).items():
        good = [turn for turn in turns if not turn.failed]
        for metric in _metrics(turns):
            values = [round(float(ms), _DECIMALS) for turn in good for ms in turn.timings.get(metric, ())]
            failures, tests = len(turns) - len(good), [test] if test else []
            parts.append(Series(**place._asdict(), metric=metric, samples_ms=values, failures=failures, tests=tests))
    return pool_series(parts)


def _metrics(turns: list[Sample]) -> set[str]:
    """What these turns were meant to measure, even if none got far enough."""
    seen = {metric for turn in turns for metric, values in turn.timings.items() if values or turn.failed}
    if all(turn.failed for turn in turns) and (not seen or seen & _EVERY_TURN):
        return seen | _EVERY_TURN
    return seen


def pool_series(parts: Iterable[Series]) -> list[Series]:
    groups = grouped(parts, lambda series: (series.place, metric_rank(series.metric)))
    return [
        Series(
            **place._asdict(),
            metric=metric,
            samples_ms=[ms for series in same for ms in series.samples_ms],
            failures=sum(series.failures for series in same),
            tests=sorted({test for series in same for test in series.tests}),
        )
        for (place, (_, metric)), same in sorted(groups.items())
    ]


def details_of(samples: Iterable[Sample]) -> list[TurnDetail]:
    details = []
    for place, turns in sorted(grouped((sample for sample in samples if not sample.failed), _place).items()):
        link_ms = [round(turn.link_ms, _DECIMALS) for turn in turns if turn.link_ms is not None]
        timelines = [
            Timeline(turn.timings["total"][0], turn.timeline)
            for turn in turns
            if turn.timeline and turn.timings.get("total")
        ]
        if link_ms or timelines:
            details.append(_detail(place, link_ms, timelines, timelines))
    return details


def pool_details(parts: Iterable[TurnDetail]) -> list[TurnDetail]:
    return [
        _detail(
            place,
            [ms for part in same for ms in part.link_ms],
            [part.typical for part in same if part.typical],
            [part.slowest for part in same if part.slowest],
        )
        for place, same in sorted(grouped(parts, lambda part: part.place).items())
    ]


def _detail(place: Place, link_ms: list[float], typical: list[Timeline], slow: list[Timeline]) -> TurnDetail:
    middle = median_low(timeline.total_ms for timeline in typical) if typical else None
    return TurnDetail(
        **place._asdict(),
        link_ms=link_ms,
        typical=next((timeline for timeline in typical if timeline.total_ms == middle), None),
        slowest=max(slow, key=lambda timeline: timeline.total_ms, default=None),
    )


def _place(sample: Sample) -> Place:
    return Place(sample.agent, sample.scenario, sample.turn, sample.device)
