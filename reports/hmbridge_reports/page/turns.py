"""The part of the page that shows each turn: its distributions, its frames, and the link's time beside the agent's."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from hmbridge_reports.answers import CHANGE_TONES, Tone
from hmbridge_reports.budgets import Judgement
from hmbridge_reports.comparison import Key, Row, by_model
from hmbridge_reports.model import Place, Series, TurnDetail
from hmbridge_reports.page import charts
from hmbridge_reports.percentiles import percentile_of
from hmbridge_reports.report import Published
from hmbridge_reports.series import grouped, pool_details
from hmbridge_reports.tables import change_label, judgement_tone, percentile_cell
from hmbridge_reports.words import Words

MAX_CHARTS = 48  # keeps the page quick to write and to open; the turns that need attention come first


class Badge(NamedTuple):
    text: str
    tone: Tone


class Plot(NamedTuple):
    series: Series
    p50: str
    p95: str
    badges: list[Badge]
    svg: Markup | None


class Turn(NamedTuple):
    place: Place  # with the model for its device
    plots: list[Plot]
    detail: TurnDetail | None
    agent_ms: float | None
    link_ms: float | None


class Turns(NamedTuple):
    shown: list[Turn]
    omitted: int


def judgements_by_key(report: Published) -> dict[Key, list[Judgement]]:
    models = report.results.provenance.models()
    found: dict[Key, list[Judgement]] = {}
    for judgement in report.judgements:
        if series := judgement.series:
            found.setdefault(Key.of(series)._replace(model=models.get(series.device, "")), []).append(judgement)
    return found


def turn_sections(report: Published) -> Turns:
    results, models = report.results, report.results.provenance.models()
    pooled, judged = by_model(results), judgements_by_key(report)
    rows = {row.key: row for row in report.comparison.series} if report.comparison else {}
    baseline = grouped((series for run in report.baseline for series in by_model(run).values()), Key.of)
    details = pool_details(replace(turn, device=models.get(turn.device, "")) for turn in results.turns)
    detail_at = {detail.place: detail for detail in details}

    def troubled(key: Key) -> bool:
        slower = key in rows and rows[key].verdict == "slower"
        return slower or bool(pooled[key].failures) or any(one.broken for one in judged.get(key, ()))

    shown, room = [], MAX_CHARTS
    places = grouped(pooled, lambda key: pooled[key].place)
    for place, keys in sorted(places.items(), key=lambda item: not any(map(troubled, item[1]))):
        if room <= 0:
            break
        plots = [
            _plot(pooled[key], baseline.get(key, ()), judged.get(key, ()), rows.get(key), report.words)
            for key in keys[:MAX_CHARTS]
        ]
        total, detail = pooled.get(Key(*place, "total")), detail_at.get(place)
        agent_ms = percentile_of(total.samples_ms, 50) if total else None
        shown.append(Turn(place, plots, detail, agent_ms, percentile_of(detail.link_ms, 50) if detail else None))
        room -= len(plots)
    return Turns(shown, len(places) - len(shown))


def _plot(
    series: Series, baseline: Sequence[Series], judged: Sequence[Judgement], row: Row | None, words: Words
) -> Plot:
    badges = [Badge(words.status(judged[0]), judgement_tone(judged[0]))] if judged else []  # the worst comes first
    if series.failures and not judged:
        badges.append(Badge(words("status_failed-turns", count=series.failures), "bad"))
    if row and row.verdict in ("slower", "faster"):
        badges.append(Badge(change_label(row, words), CHANGE_TONES[row.verdict]))
    svg = None
    if len(series.samples_ms) > 1:
        budgets = {one.budget for one in judged}
        svg = charts.distribution(
            series.samples_ms,
            [ms for run in baseline for ms in run.samples_ms],
            [charts.Mark(one.limit_ms, words("budget_line", percentile=one.percentile)) for one in budgets],
            [
                charts.Mark(percentile_of(series.samples_ms, percentile) or 0, f"p{percentile:g}")
                for percentile in {one.percentile for one in budgets} or {50, 95}
            ],
            words("log_axis"),
        )
    return Plot(series, percentile_cell(series, 50, words), percentile_cell(series, 95, words), badges, svg)
