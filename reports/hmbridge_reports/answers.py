"""The verdict, and the three answers that a release manager wants, in the same words in every output."""

from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple

from hmbridge_reports.comparison import Comparison, Row
from hmbridge_reports.percentiles import samples_needed
from hmbridge_reports.report import Published
from hmbridge_reports.words import Words, number

Tone = Literal["good", "bad", "warn", "plain"]
VERDICT_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad", "slower": "bad", "lab-fault": "warn"}
CHANGE_TONES: dict[str, Tone] = {"slower": "bad", "faster": "good", "same": "good", "inconclusive": "warn"}


class Answer(NamedTuple):
    question: str
    text: str
    tone: Tone
    details: list[str]


def headline(report: Published) -> Answer:
    results, words = report.results, report.words
    outcomes = [test.outcome for test in results.tests]
    counts = {
        "count_budgets_broken": sum(one.broken for one in report.judgements),
        "count_budgets_unmeasured": sum(one.status == "not-measured" for one in report.judgements),
        "count_errors": sum(one.fails for one in results.findings),
        **{
            f"count_{outcome}": outcomes.count(outcome)
            for outcome in ("failed", "lab-fault", "passed", "not-exercised")
        },
        "count_warnings": sum(one.severity == "warning" and not one.waived for one in results.findings),
    }
    details = [words(phrase, count=count) for phrase, count in counts.items() if count]
    verdict = "slower" if report.slower and results.verdict != "failed" else results.verdict
    return Answer("", words(f"verdict_{verdict}"), VERDICT_TONES[verdict], details)


def answers(report: Published) -> list[Answer]:
    return [_budget_answer(report), _speed_answer(report), _trust_answer(report)]


def _budget_answer(report: Published) -> Answer:
    words, judgements = report.words, report.judgements
    question, total = words("ask_budget"), len(judgements)
    brief = partial(words.brief, name_phone=len({series.device for series in report.results.series}) > 1)
    broken = [one for one in judgements if one.broken]
    unmeasured = [one for one in judgements if one.status == "not-measured"]
    if not judgements:
        return Answer(question, words("no_budget"), "plain", [words("no_budget_hint")])
    if broken:
        text = words("budget_no", count=len(broken), total=total)
        return Answer(question, text, "bad", [brief(one) for one in broken[:2]])
    if unmeasured:
        text = words("budget_unknown", count=len(unmeasured), total=total)
        return Answer(question, text, "warn", [brief(one) for one in unmeasured[:2]])
    tightest = max(judgements, key=lambda one: one.used)
    firm = all(one.estimate and one.estimate.supported for one in judgements)
    text = words("budget_yes" if firm else "budget_weak", total=total)
    return Answer(question, text, "good" if firm else "warn", [words("tightest", what=brief(tightest))])


def _speed_answer(report: Published) -> Answer:
    words = report.words
    if report.comparison:
        return comparison_answer(report.comparison, words)
    if report.refusal:
        return Answer(words("ask_speed"), words("not_compared"), "warn", [report.refusal])
    return Answer(words("ask_speed"), words("no_baseline"), "plain", [words("no_baseline_hint")])


def comparison_answer(comparison: Comparison, words: Words) -> Answer:
    compared = [row for row in comparison.series if row.baseline and row.new]
    deciding = [row for row in compared if row.verdict == comparison.verdict]
    text = words(f"speed_{comparison.verdict}", count=len(deciding), total=len(compared))
    details = []
    if comparison.verdict in ("slower", "faster"):
        details = [_brief(row, words) for row in sorted(deciding, key=_movement, reverse=True)[:2]]
    elif comparison.verdict == "inconclusive" and deciding:
        details = [words("inconclusive_hint", count=len(deciding), total=len(compared))]
    details.append(
        words("tolerance", percent=comparison.tolerance_percent, ms=comparison.floor_ms, count=comparison.baseline_runs)
    )
    if comparison.baseline_runs == 1 and comparison.verdict in ("slower", "faster"):
        details.append(words("one_baseline"))
    return Answer(words("ask_speed"), text, CHANGE_TONES[comparison.verdict], details + comparison.notes)


def _before_and_after(row: Row) -> tuple[int, float | None, float | None]:
    assert row.baseline
    assert row.new
    if row.reason == "tail":
        return 95, row.baseline.p95_ms, row.new.p95_ms
    return 50, row.baseline.p50_ms, row.new.p50_ms


def _movement(row: Row) -> float:
    _, before, after = _before_and_after(row)
    return abs((after or 0) - (before or 0))


def _brief(row: Row, words: Words) -> str:
    subject = {"metric": words.metric(row.metric), "turn": words.turn("", row.scenario, row.turn)}
    if row.reason == "failures" and row.new:
        return words("brief_failures", **subject, count=row.new.failures)
    percentile, before, after = _before_and_after(row)
    return words("brief_change", **subject, percentile=percentile, before=number(before), after=number(after))


def _trust_answer(report: Published) -> Answer:
    results, words = report.results, report.words
    doubts = list(_doubts(report))
    basis = words(
        "basis",
        samples=sum(len(series.samples_ms) for series in results.series),
        count=len({series.device for series in results.series} | {one.serial for one in results.provenance.phones}),
    )
    lab_faults = [note.text for note in results.notes if note.lab_fault]
    tone: Tone = "warn"
    if not results.complete or lab_faults or any(test.outcome == "lab-fault" for test in results.tests):
        level, doubts = "partial", [*lab_faults[:2], *([] if results.complete else [words("incomplete")]), *doubts]
    elif results.provenance.virtual:
        level = "virtual"
    elif not results.series:
        level, tone = "untimed", "plain"
    elif doubts:
        level = "care"
    else:
        level, tone = "good", "good"
    return Answer(words("ask_trust"), words(f"trust_{level}"), tone, [*doubts, basis])


def _doubts(report: Published) -> Iterator[str]:
    results, judgements, enough = report.results, report.judgements, samples_needed(95) or 0
    counts = {
        "doubt_unsupported": sum(bool(one.estimate and not one.estimate.supported) for one in judgements),
        "doubt_few": 0 if judgements else sum(len(series.samples_ms) < enough for series in results.series),
        "doubt_close": sum(one.close for one in judgements),
        "doubt_failures": sum({series.place: series.failures for series in results.series if series.failures}.values()),
        "doubt_rerun": len({test.id for test in results.superseded}),
        "doubt_waived": sum(bool(finding.waived) for finding in results.findings),
    }
    return (report.words(phrase, count=count, enough=enough) for phrase, count in counts.items() if count)


def setting(report: Published) -> list[str]:
    """The line under every title: what was tested, and how."""
    provenance, words = report.results.provenance, report.words
    apps = [f"{app.bundle} {app.version}".strip() for app in provenance.apps]
    models = sorted(set(provenance.models().values()))
    return list(filter(None, (", ".join(dict.fromkeys(apps)), words.setting(provenance), ", ".join(models))))
