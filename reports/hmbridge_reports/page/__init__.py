"""report.html: one file, with no script and nothing to fetch."""

from importlib.metadata import version
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from hmbridge.text import printable
from hmbridge_reports import answers, tables
from hmbridge_reports.page import lab, trend, turns
from hmbridge_reports.report import Published
from hmbridge_reports.words import number

_MAX_TEXT = 4000


def render(report: Published) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, link=_link)
    words, results = report.words, report.results
    environment.globals.update(say=words)
    return environment.get_template("report.html").render(
        report=report,
        results=results,
        provenance=results.provenance,
        verdict=answers.headline(report),
        answers=answers.answers(report),
        setting=answers.setting(report),
        budgets=tables.budget_table(report),
        comparison=report.comparison and tables.comparison_table(report.comparison, words),
        timings=tables.timing_table(results.series, words, limit=lab.MAX_LINES, intervals=True),
        findings=report.findings,
        turns=turns.turn_sections(report),
        trend=trend.trend(report),
        matrix=lab.matrix(report),
        phones=lab.phone_table(results.provenance, words),
        facts=lab.facts(report),
        max_lines=lab.MAX_LINES,
        version=version("hmbridge"),
    )


def _visible(value: object) -> object:
    """Escaping leaves direction overrides and control characters alone, and puts no bound on length."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value if len(value) <= _MAX_TEXT else value[:_MAX_TEXT] + "…")
    return value


def _link(path: str) -> str:
    """Always a file beside the page, even if the path reads like a scheme or a host."""
    return "./" + quote(path.replace("\\", "/"), errors="replace")
