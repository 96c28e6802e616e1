"""The closing lines of a run, as plain text that is safe to print."""

from rich.cells import cell_len

from hmbridge.protocol import Finding
from hmbridge.text import excerpt
from hmbridge_reports.answers import Answer, answers, comparison_answer, headline, setting
from hmbridge_reports.comparison import Comparison
from hmbridge_reports.model import Provenance
from hmbridge_reports.report import Published
from hmbridge_reports.tables import Table, budget_table, comparison_table, timing_table
from hmbridge_reports.words import Words

_MAX_LINES = 24
_MAX_FINDINGS = 12
_MAX_CELL = 48
_MAX_SENTENCE = 400


def summary(published: Published, *, after_pytest: bool = True) -> str:
    """pytest has printed the message of each failed test, so what those say is not said again."""
    results, words = published.results, published.words
    tables = [timing_table(results.series, words, limit=_MAX_LINES).without("p99"), budget_table(published)]
    if published.comparison:
        tables.append(comparison_table(published.comparison, words))
    verdict = headline(published)
    about_speed = [
        *(_table(table.first(_MAX_LINES), words) for table in tables),
        [line for answer in answers(published) for line in _answer(answer)],
    ]
    if not (results.series or results.budgets_due or published.exit_status or published.comparison):
        about_speed = []  # a developer ran a few tests of their own, and did not ask
    heading = [excerpt(" | ".join(setting(published)), _MAX_SENTENCE), _clock(results.provenance, words)]
    faults = _findings(published.unreported_findings if after_pytest else published.findings, words)
    problems = [
        f"{words(f'outcome_{test.outcome}')}  {test.id}: {test.message}"
        for test in results.tests
        if not after_pytest and test.outcome in ("failed", "lab-fault")
    ]
    notes = [f"{note.device}: {note.text}" if note.device else note.text for note in results.notes]
    return _blocks(
        *faults,
        _list(problems, words),
        _list(notes, words),
        heading,
        *about_speed,
        [f"{verdict.text.upper()}  {', '.join(verdict.details)}".rstrip()],
    )


def comparison_summary(comparison: Comparison, provenance: Provenance) -> str:
    words = Words()
    return _blocks(
        [excerpt(words.setting(provenance)), _clock(provenance, words)],
        _table(comparison_table(comparison, words), words),
        _answer(comparison_answer(comparison, words)),
        [f"Verdict: {comparison.verdict}"],
    )


def _findings(findings: list[Finding], words: Words) -> list[list[str]]:
    """Indented, so that no line of an agent's can pass for one of ours."""
    blocks = []
    for finding in findings[:_MAX_FINDINGS]:
        head, *rest = str(finding).split("\n")[:_MAX_LINES]
        source = [f"({finding.test})"] if finding.test else []
        blocks.append(
            [excerpt(head, _MAX_SENTENCE), *(f"  {excerpt(line, 2 * _MAX_SENTENCE)}" for line in rest + source)]
        )
    return [*blocks, words.omitted(len(findings) - _MAX_FINDINGS)]


def _list(items: list[str], words: Words) -> list[str]:
    return [f"- {excerpt(item, _MAX_SENTENCE)}" for item in items[:_MAX_LINES]] + words.omitted(len(items) - _MAX_LINES)


def _clock(provenance: Provenance, words: Words) -> str:
    return f"{words('virtual_label')}: {words('virtual_warning')}" if provenance.virtual else words("phone_clock")


def _answer(answer: Answer) -> list[str]:
    return [f"{answer.question} {answer.text}", *(f"  {excerpt(detail, _MAX_SENTENCE)}" for detail in answer.details)]


def _table(table: Table, words: Words) -> list[str]:
    columns = []
    for name in table.columns:
        cells = [words(f"column_{name}"), *(excerpt(line.cells[name].expandtabs(1), _MAX_CELL) for line in table.lines)]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        columns.append(
            [gap + cell if name in table.NUMERIC else cell + gap for cell, gap in zip(cells, gaps, strict=True)]
        )
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)] + table.footnotes(words, "report.html")


def _blocks(*blocks: list[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)
