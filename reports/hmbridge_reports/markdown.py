"""summary.md, for a release note or a CI job's summary."""

import re

from hmbridge.text import excerpt
from hmbridge_reports.answers import answers, headline, setting
from hmbridge_reports.report import Published
from hmbridge_reports.tables import Table, budget_table, comparison_table, timing_table
from hmbridge_reports.words import Words

_MAX_LINES = 60
_MAX_TEXT = 400
_MARKS = {"good": "✅", "bad": "❌", "warn": "⚠️", "plain": "➖"}
# Markup, and what GitHub and GitLab would turn into a link. An underscore inside a word is neither.
_MARKUP = re.compile(r"[\\`*\[\]|~#${}]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE)


def markdown(report: Published) -> str:
    results, words, verdict = report.results, report.words, headline(report)
    blocks = [f"## {_MARKS[verdict.tone]} {words('title')}: {verdict.text}"]
    if results.provenance.virtual:
        blocks.append(f"> **{words('virtual_label')}.** {words('virtual_warning')}")
    blocks += [f"{words('fact_app')}: {_text(' · '.join(setting(report)))}", ", ".join(verdict.details)]
    blocks.append(
        "\n".join(
            f"- {_MARKS[answer.tone]} {answer.question} **{answer.text}**. {' '.join(map(_text, answer.details))}"
            for answer in answers(report)
        )
    )
    findings = [
        f"**{words('waived' if one.waived else f'severity_{one.severity}')}** {_text(one.rule)}: {_text(one.message)}"
        for one in report.findings
    ]
    problems = [
        f"**{words(f'outcome_{test.outcome}')}** {_text(test.id)}: {_text(test.message)}"
        for test in results.tests
        if test.outcome in ("failed", "lab-fault")
    ]
    sections = {
        "budgets": _table(budget_table(report), words),
        "comparison": _table(comparison_table(report.comparison, words), words) if report.comparison else "",
        "findings": _list(findings, words),
        "problems": _list(problems, words),
        "timings": _table(timing_table(results.series, words, limit=_MAX_LINES), words),
        "notes": _list(
            [f"**{_text(note.device) or 'hmbridge'}**: {_text(note.text)}" for note in results.notes], words
        ),
    }
    blocks += [f"### {words(title)}\n\n{body}" for title, body in sections.items() if body]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(whole: Table, words: Words) -> str:
    table = whole.first(_MAX_LINES)
    columns = table.columns
    if not columns:
        return ""
    rows = [
        [words(f"column_{column}") for column in columns],
        ["--:" if column in table.NUMERIC else "---" for column in columns],
        *([_text(line.cells[column]) for column in columns] for line in table.lines),
    ]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([grid, *map(_text, table.footnotes(words, "report.html"))])


def _list(items: list[str], words: Words) -> str:
    return "\n".join(f"- {item}" for item in items[:_MAX_LINES] + words.omitted(len(items) - _MAX_LINES))


def _text(text: str) -> str:
    """Inline text. It never starts a line, so only inline markup needs escaping."""
    escaped = _MARKUP.sub(r"\\\g<0>", excerpt(" ".join(text[: 2 * _MAX_TEXT].split()), _MAX_TEXT))
    # The zero-width space keeps "@name" from calling that person.
    return re.sub("<(?!= )", "&lt;", escaped.replace("&", "&amp;")).replace("@", "@&#8203;")
