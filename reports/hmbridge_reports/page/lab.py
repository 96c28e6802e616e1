"""The part of the page about the lab: each scenario on each phone, the phones' condition, and what was tested."""

from collections.abc import Iterable
from typing import NamedTuple

from hmbridge_reports.model import Place, Provenance, Series
from hmbridge_reports.provenance import moment
from hmbridge_reports.report import Published
from hmbridge_reports.series import grouped
from hmbridge_reports.tables import Line, Table, percentile_cell
from hmbridge_reports.words import Words

MAX_LINES = 300
_MAX_TURNS = 40


class Figure(NamedTuple):
    metric: str
    text: str
    broken: bool


class Matrix(NamedTuple):
    phones: dict[str, str]  # serial -> model
    rows: dict[str, list[list[Figure]]]  # turn -> phone -> metric
    omitted: int


def matrix(report: Published) -> Matrix:
    results, words, models = report.results, report.words, report.results.provenance.models()
    at = grouped(results.series, lambda series: series.place)
    broken = {(one.series.place, one.series.metric) for one in report.judgements if one.series and one.broken}
    serials = sorted({place.device for place in at})
    turns = list(dict.fromkeys((place.agent, place.scenario, place.turn) for place in at))

    def figure(series: Series) -> Figure:
        text = " / ".join(percentile_cell(series, percentile, words) for percentile in (50, 95))
        return Figure(
            words.metric(series.metric), text, bool(series.failures) or (series.place, series.metric) in broken
        )

    rows = {
        words.turn(*turn): [list(map(figure, at.get(Place(*turn, serial), ()))) for serial in serials]
        for turn in turns[:_MAX_TURNS]
    }
    return Matrix({serial: models.get(serial, "") for serial in serials}, rows, len(turns) - len(rows))


def phone_table(provenance: Provenance, words: Words) -> Table:
    lines = []
    for serial, readings in grouped(provenance.phones, lambda phone: phone.serial).items():
        cells = {
            "serial": serial,
            "handset": _each((phone.model for phone in readings), words),
            "os": _each((phone.os_build for phone in readings), words),
            "api": _each((phone.api_level for phone in readings), words),
            "battery": _span((phone.battery_percent for phone in readings), words),
            "temperature": _span((phone.temperature_c for phone in readings), words),
        }
        lines.append(Line(cells))
    return Table(lines)


def _each(values: Iterable[object], words: Words) -> str:
    return ", ".join(dict.fromkeys(str(value) for value in values if value)) or words("not_reported")


def _span(readings: Iterable[float | None], words: Words) -> str:
    values = [value for value in readings if value is not None]
    if not values:
        return words("not_reported")
    low, high = f"{min(values):g}", f"{max(values):g}"
    return low if low == high else words("range", low=low, high=high)


def facts(report: Published) -> list[tuple[str, str]]:
    provenance, words = report.results.provenance, report.words
    pairs = [
        *(
            pair
            for app in provenance.apps
            for pair in (("fact_app", f"{app.bundle} {app.version}"), ("column_hash", app.sha256))
        ),
        ("column_build", words.build_kind(provenance)),
        ("fact_mode", provenance.mode or words("unknown")),
        ("fact_dialect", provenance.dialect),
        ("column_started", provenance.started),
        ("fact_host", ", ".join(provenance.hosts)),
        ("fact_runs", str(len(provenance.run_ids)) if len(provenance.run_ids) > 1 else ""),
        ("fact_baseline", _baseline(report)),
        *(("fact_waiver", f"{rule}: {reason}") for rule, reason in report.results.waivers.items()),
        ("fact_hmbridge", provenance.hmbridge_version),
    ]
    return [(words(phrase), value) for phrase, value in pairs if value]


def _baseline(report: Published) -> str:
    runs = sorted((run.provenance for run in report.baseline), key=lambda run: moment(run.started))
    names = [" ".join([*dict.fromkeys(app.version for app in run.apps), f"({run.started})"]) for run in runs]
    if len(names) <= 2:
        return "; ".join(names)
    return report.words("baseline_span", count=len(names), first=names[0], last=names[-1])
