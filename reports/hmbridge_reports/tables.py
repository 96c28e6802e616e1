"""The tables that the page, the Markdown and the terminal share. Cells are plain text; each output escapes its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hmbridge_reports.answers import CHANGE_TONES, Tone
from hmbridge_reports.budgets import Judgement
from hmbridge_reports.comparison import Comparison, Row, Side
from hmbridge_reports.model import Series
from hmbridge_reports.percentiles import estimate, samples_needed
from hmbridge_reports.report import Published
from hmbridge_reports.words import NOTHING, Words, number

PERCENTILES = (50, 95, 99)


class Line(NamedTuple):
    cells: dict[str, str]  # by the column's phrase in words.toml
    tone: Tone = "plain"
    used: float | None = None  # the share of a budget


@dataclass(frozen=True)
class Table:
    lines: list[Line]
    omitted: int = 0

    NUMERIC = frozenset({"measured", "count", "failed", "p50", "p95", "p99", "p50_change", "p95_change"})
    # Where every line would say the same, the heading of the report already does.
    _DROPPED_IF_CONSTANT = ("agent", "phone", "model")

    @property
    def columns(self) -> list[str]:
        return [
            column
            for column in (self.lines[0].cells if self.lines else ())
            if column not in self._DROPPED_IF_CONSTANT or len({line.cells[column] for line in self.lines} - {""}) > 1
        ]

    def first(self, count: int) -> Table:
        return Table(self.lines[:count], self.omitted + max(len(self.lines) - count, 0))

    def without(self, column: str) -> Table:
        lines = [line._replace(cells={k: v for k, v in line.cells.items() if k != column}) for line in self.lines]
        return Table(lines, self.omitted)

    def footnotes(self, words: Words, rest_in: str) -> list[str]:
        starred = any("*" in line.cells.get(column, "") for line in self.lines for column in (*self.NUMERIC, "shift"))
        return [words("star")] * starred + words.omitted(self.omitted, rest_in)


def judgement_tone(judgement: Judgement) -> Tone:
    if judgement.broken:
        return "bad"
    return "good" if judgement.passed and judgement.estimate and judgement.estimate.supported else "warn"


def budget_table(report: Published) -> Table:
    return Table([_budget_line(judgement, report.words) for judgement in report.judgements])


def _budget_line(judgement: Judgement, words: Words) -> Line:
    series, found = judgement.series, judgement.estimate
    nowhere = {"agent": "", "scenario": judgement.budget.scenario or NOTHING, "phone": ""}
    cells = {
        "result": words.status(judgement),
        "budget": words.budget(judgement.budget),
        **(_place(series, words) if series else nowhere),
        "measured": number(found.ms if found else None),
        "interval": words.interval(found),
        "count": f"{found.count if found else 0:,}",
    }
    return Line(cells, judgement_tone(judgement), judgement.used if found else None)


def timing_table(series: Sequence[Series], words: Words, *, limit: int, intervals: bool = False) -> Table:
    lines = []
    for one in sorted(series, key=lambda one: not one.failures)[:limit]:
        cells = {**_place(one, words), "metric": words.metric(one.metric)}
        cells |= {"count": f"{len(one.samples_ms):,}", "failed": f"{one.failures:,}"}
        cells |= {f"p{percentile}": percentile_cell(one, percentile, words, intervals) for percentile in PERCENTILES}
        lines.append(Line(cells, "bad" if one.failures else "plain"))
    return Table(lines, len(series) - len(lines))


def percentile_cell(series: Series, percentile: float, words: Words, with_interval: bool = False) -> str:
    """A star marks a percentile that the samples cannot support."""
    found = estimate(series.samples_ms, percentile)
    if found is None:
        return NOTHING
    if not found.supported:
        return f"{number(found.ms)}*"
    return f"{number(found.ms)} ({words.interval(found)})" if with_interval else number(found.ms)


def _place(series: Series, words: Words) -> dict[str, str]:
    return {"agent": series.agent, "scenario": words.turn("", series.scenario, series.turn), "phone": series.device}


def comparison_table(comparison: Comparison, words: Words) -> Table:
    order = ["slower", "faster", "inconclusive", "same"]
    rows = sorted(comparison.series, key=lambda row: (order.index(row.verdict), row.reason in ("", "few")))
    return Table([Line(_comparison_cells(row, words), CHANGE_TONES[row.verdict]) for row in rows])


def _comparison_cells(row: Row, words: Words) -> dict[str, str]:
    before, after = (side or Side(0, 0, 0, None, None) for side in (row.baseline, row.new))
    return {
        "result": change_label(row, words),
        "agent": row.agent,
        "scenario": words.turn("", row.scenario, row.turn),
        "model": row.model,
        "metric": words.metric(row.metric),
        "p50_change": f"{number(before.p50_ms)} -> {number(after.p50_ms)}",
        "p95_change": f"{_p95(before)} -> {_p95(after)}",
        "shift": _shift(row, words),
        "count": f"{before.samples:,} -> {after.samples:,}",
    }


def _p95(side: Side) -> str:
    return number(side.p95_ms) + ("*" if 0 < side.samples < (samples_needed(95) or 0) else "")


def change_label(row: Row, words: Words) -> str:
    if row.reason in ("missing", "new"):
        return words(f"change_{row.reason}")
    verdict = words(f"change_{row.verdict}")
    return words(f"because_{row.reason}", verdict=verdict) if row.reason in ("tail", "failures", "few") else verdict


def _shift(row: Row, words: Words) -> str:
    if row.change_ms is None or row.baseline is None or not row.baseline.p50_ms:
        return NOTHING
    size, low, high = (
        None if ms is None else f"{ms / row.baseline.p50_ms:+z.0%}"
        for ms in (row.change_ms, row.change_low_ms, row.change_high_ms)
    )
    return f"{size} ({words('range', low=low, high=high)})" if low and high else f"{size}*"
