"""The charts, as inline SVG that the page's style sheet colours. No text from an agent or a user enters them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pygal
from markupsafe import Markup
from pygal.style import Style

_BINS = 32
_LOG_FROM = 12  # a longer span than this many times squeezes the usual turns into a bar or two
_SHORTEST_MS = 0.01
_TICKS = 5
_STYLE = Style(label_font_size=12, major_label_font_size=12, value_label_font_size=12, title_font_size=12)

Point = tuple[float, float] | dict[str, Any] | None


class Mark(NamedTuple):
    ms: float
    label: str


def distribution(
    samples: Sequence[float],
    baseline: Sequence[float],
    budgets: Sequence[Mark],
    measured: Sequence[Mark],
    log_title: str,
) -> Markup:
    """A histogram, with the baseline's as an outline, and upright lines at the budgets and the measured percentiles."""
    everything = np.concatenate([samples, baseline])
    low, high = float(everything.min()), float(everything.max())
    start, end = min([low, *(mark.ms for mark in budgets)]), max([high, *(mark.ms for mark in budgets)])
    logarithmic = end > _LOG_FROM * max(start, _SHORTEST_MS)

    def place(ms: Any) -> Any:
        return np.log10(np.maximum(ms, _SHORTEST_MS)) if logarithmic else np.asarray(ms, dtype=float)

    left, right = float(place(start)), float(place(end))
    # Zooming in on a steady series would make its jitter look like a wide spread.
    room = max((right - left) * 0.08, 0 if logarithmic else left * 0.15, _SHORTEST_MS)
    left, right = left - room if logarithmic else max(left - room, 0), right + room
    edges = np.linspace(left, right, _BINS + 1)
    shares = [np.histogram(place(side), edges)[0] / max(len(side), 1) for side in (samples, baseline)]
    top = float(np.max(shares))

    ticks = _log_ticks(left, right) if logarithmic else _ticks(left, right)
    chart = _chart("distribution", xrange=(left, right), range=(0, top * 1.45), show_y_labels=False)
    chart.x_labels = [{"value": float(place(ms)), "label": f"{ms:,.10g}"} for ms in ticks]
    chart.x_title = log_title if logarithmic else "ms"
    chart.add("", _steps(edges, shares[0]), show_dots=False, fill=True)
    chart.add("", _steps(edges, shares[1]) if len(baseline) else [], show_dots=False)
    for marks, height in ((budgets, top * 1.28), (measured, top * 1.08)):
        points: list[Point] = []
        for mark in _labelled_apart([Mark(float(place(ms)), label) for ms, label in marks], right - left):
            points += [(mark.ms, 0), {"value": (mark.ms, height), "label": mark.label}, None]
        chart.add("", points, dots_size=0, allow_interruptions=True)
    return _svg(chart)


def history(
    p50: Sequence[float | None], p95: Sequence[float | None], names: Sequence[str], limits: Sequence[float]
) -> Markup:
    """Two percentiles over the builds, with a gap where a build did not measure them."""
    last = len(names) - 1
    top = max(filter(None, [*p50, *p95]), default=1.0)
    limits = [limit for limit in limits if limit < top * 4]  # a distant budget would flatten the lines
    top = max([top, *limits]) * 1.1
    chart = _chart("history", xrange=(-last * 0.06, last * 1.1), range=(0, top))
    chart.x_labels = [{"value": index, "label": names[index]} for index in sorted({0, last // 2, last})]
    chart.y_labels = [{"value": ms, "label": f"{ms:,.10g}"} for ms in _ticks(0, top)]
    for line in (p50, p95):
        points = [None if ms is None else (index, round(ms, 2)) for index, ms in enumerate(line)]
        few = len(points) - points.count(None) <= 40
        chart.add("", points, show_dots=few, dots_size=2.5, allow_interruptions=True)
    lines = [point for limit in limits for point in ((0, limit), (last, limit), None)]
    chart.add("", lines, show_dots=False, allow_interruptions=True)
    return _svg(chart)


def _chart(kind: str, **options: Any) -> Any:
    return pygal.XY(
        width=360,
        height=180,
        margin=6,
        spacing=6,
        classes=["chart", kind],
        style=_STYLE,
        css=[],
        js=[],
        show_legend=False,
        print_labels=True,
        truncate_label=-1,
        **options,
    )


def _svg(chart: Any) -> Markup:
    chart.add_xml_filter(_drawing_only)
    return Markup(chart.render(disable_xml_declaration=True))


def _drawing_only(svg: Any) -> Any:
    """Drop pygal's script, styles and comments, and the data that only its script reads."""
    for parent in list(svg.iter()):
        for child in list(parent):
            if not isinstance(child.tag, str) or child.tag.rpartition("}")[2] in ("defs", "title", "desc"):
                parent.remove(child)
    return svg


def _steps(edges: Any, shares: Any) -> list[Point]:
    heights = [0, *np.repeat(shares, 2).tolist(), 0]
    return list(zip(np.repeat(edges, 2).tolist(), heights, strict=True))


def _labelled_apart(marks: list[Mark], width: float) -> list[Mark]:
    """Where two labels would overlap, the one on the right stays."""
    kept, nearest = [], math.inf
    for mark in sorted(marks, reverse=True):
        clear = nearest - mark.ms > width * len(mark.label) / 45
        kept.append(mark if clear else Mark(mark.ms, ""))
        nearest = mark.ms if clear else nearest
    return kept


def _ticks(start: float, end: float) -> list[float]:
    rough = (end - start) / _TICKS
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * n for n in range(math.ceil(start / step), math.floor(end / step) + 1)]


def _log_ticks(left: float, right: float) -> list[float]:
    factors = (1, 2, 5) if right - left < 2.2 else (1,)
    ticks = (factor * 10.0**power for power in range(math.floor(left), math.ceil(right)) for factor in factors)
    return [ms for ms in ticks if left <= math.log10(ms) <= right]
