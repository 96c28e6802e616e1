"""The part of the page that follows each series across builds."""

from typing import NamedTuple

from markupsafe import Markup

from hmbridge_reports.answers import VERDICT_TONES
from hmbridge_reports.comparison import Key, by_model
from hmbridge_reports.model import Results
from hmbridge_reports.page import charts
from hmbridge_reports.page.turns import judgements_by_key
from hmbridge_reports.percentiles import percentile_of
from hmbridge_reports.provenance import moment
from hmbridge_reports.report import Published
from hmbridge_reports.tables import Line, Table
from hmbridge_reports.words import Words

MAX_CHARTS = 24


class Trend(NamedTuple):
    plots: dict[Key, Markup]
    omitted: int
    builds: Table


def trend(report: Published) -> Trend | None:
    if not report.earlier:
        return None
    builds = [*report.earlier, report.results]
    pooled, judged = [by_model(build) for build in builds], judgements_by_key(report)
    names = [_name(build, number) for number, build in enumerate(builds, 1)]
    keys = sorted(dict.fromkeys(key for build in reversed(pooled) for key in build), key=lambda key: key not in judged)

    def line(key: Key, percentile: float) -> list[float | None]:
        return [percentile_of(build[key].samples_ms, percentile) if key in build else None for build in pooled]

    plots = {
        key: charts.history(line(key, 50), line(key, 95), names, [one.budget.limit_ms for one in judged.get(key, ())])
        for key in keys[:MAX_CHARTS]
    }
    lines = [_line(build, number, report.words) for number, build in enumerate(builds, 1)]
    return Trend(plots, len(keys) - len(plots), Table(lines[::-1]))


def _name(build: Results, number: int) -> str:
    started = build.provenance.started
    return f"#{number} {moment(started):%m-%d}" if started else f"#{number}"


def _line(build: Results, number: int, words: Words) -> Line:
    provenance = build.provenance
    cells = {
        "result": words(f"outcome_{build.verdict}"),
        "number": str(number),
        "started": provenance.started,
        "version": ", ".join(dict.fromkeys(app.version for app in provenance.apps)),
        "hash": ", ".join(app.sha256[:12] for app in provenance.apps),
        "build": words.build_kind(provenance),
        "os": ", ".join(sorted({phone.os_build for phone in provenance.phones if phone.os_build})),
    }
    return Line(cells, VERDICT_TONES[build.verdict])
