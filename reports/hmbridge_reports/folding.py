"""From a run's entries to its results and verdict."""

import hashlib
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from hmbridge.protocol.findings import Finding
from hmbridge_reports.budgets import judge
from hmbridge_reports.journal import Entry, Note, PhoneInfo, RunEnded, RunFinding, RunInfo, Sample, TestResult, encode
from hmbridge_reports.model import Provenance, Results, Verdict
from hmbridge_reports.provenance import pool_provenance, provenance_of, unique
from hmbridge_reports.series import details_of, grouped, pool_details, pool_series, series_of


def fold_entries(entries: Iterable[Entry]) -> Results:
    by_type = grouped(entries, type)

    def all_of[E: Entry](kind: type[E]) -> list[E]:
        return [entry for entry in by_type.get(kind, ()) if isinstance(entry, kind)]

    infos, endings = all_of(RunInfo), all_of(RunEnded)
    tests, superseded, samples = _counting_attempts(all_of(TestResult), all_of(Sample))
    planned = max((info.tests_planned or 0 for info in infos), default=0)
    findings = [entry.finding for entry in all_of(RunFinding)] + [one for test in tests for one in _findings(test)]
    notes = all_of(Note)
    if (
        not samples
        and all(test.outcome == "not-exercised" for test in tests)
        and not any(note.lab_fault for note in notes)
    ):
        notes.append(Note("No test exercised the agent, so the run says nothing about it.", lab_fault=True))
    results = Results(
        verdict="passed",
        complete=bool(endings) and not any(end.interrupted for end in endings) and len(tests) >= planned,
        provenance=_provenance(infos, all_of(PhoneInfo), tests),
        budgets=unique(budget for info in infos for budget in info.budgets),
        budgets_due=any(info.budgets_due for info in infos),
        waivers={rule: reason for info in infos for rule, reason in info.waivers.items()},
        findings=_ordered_findings(findings),
        notes=_ordered_notes(notes),
        tests=_ordered_tests(tests),
        superseded=_ordered_tests(superseded),
        series=series_of(samples),
        turns=details_of(samples),
    )
    return replace(results, verdict=_verdict(results))


def pool_results(runs: Sequence[Results]) -> Results:
    """What one run over all their phones would have given. No run's failure is pooled away."""
    results = Results(
        verdict=_worst(run.verdict for run in runs),
        complete=all(run.complete for run in runs),
        provenance=pool_provenance([run.provenance for run in runs]),
        budgets=unique(budget for run in runs for budget in run.budgets),
        budgets_due=any(run.budgets_due for run in runs),
        waivers={rule: reason for run in runs for rule, reason in run.waivers.items()},
        findings=_ordered_findings(finding for run in runs for finding in run.findings),
        notes=_ordered_notes(note for run in runs for note in run.notes),
        tests=_ordered_tests(test for run in runs for test in run.tests),
        superseded=_ordered_tests(test for run in runs for test in run.superseded),
        series=pool_series(series for run in runs for series in run.series),
        turns=pool_details(turn for run in runs for turn in run.turns),
    )
    return replace(results, verdict=_worst([results.verdict, _verdict(results)]))


def _counting_attempts(
    tests: list[TestResult], samples: list[Sample]
) -> tuple[list[TestResult], list[TestResult], list[Sample]]:
    """A later attempt replaces one that the lab spoiled, but never one that the agent failed."""
    last = {test.id: test.attempt for test in sorted(tests, key=lambda test: test.attempt)}
    failed = {(test.id, test.attempt) for test in tests if test.outcome == "failed"}

    def counts(test: str, attempt: int) -> bool:
        return attempt >= last.get(test, attempt) or (test, attempt) in failed

    return (
        [test for test in tests if counts(test.id, test.attempt)],
        [test for test in tests if not counts(test.id, test.attempt)],
        [sample for sample in samples if counts(sample.test, sample.attempt)],
    )


def _verdict(results: Results) -> Verdict:
    judgements = judge(results.budgets, results.series)
    outcomes = {test.outcome for test in results.tests}
    if "failed" in outcomes or any(one.fails for one in results.findings) or any(one.broken for one in judgements):
        return "failed"
    if "lab-fault" in outcomes or not results.complete or any(note.lab_fault for note in results.notes):
        return "lab-fault"
    # Last, because a budget that the lab left unmeasured is not the agent's fault.
    if results.budgets_due and any(not one.passed and not one.budget.default for one in judgements):
        return "failed"
    return "passed"


def _worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=["passed", "lab-fault", "failed"].index)


def _provenance(infos: list[RunInfo], phones: list[PhoneInfo], tests: list[TestResult]) -> Provenance:
    pooled = pool_provenance([provenance_of(RunInfo(), phones), *map(provenance_of, infos)])
    return replace(pooled, run_ids=[hashlib.sha256(encode([infos, phones, tests])).hexdigest()[:16]])


def _findings(test: TestResult) -> list[Finding]:
    return [replace(one, test=one.test or test.id, device=one.device or test.device) for one in test.findings]


def _ordered_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Every worker and host lints the same packages, so a finding that belongs to no test is kept once."""
    kept = {index if one.test else encode(one): one for index, one in enumerate(findings)}
    return sorted(kept.values(), key=lambda one: (not one.fails, one.severity, one.rule, one.test, one.device))


def _ordered_notes(notes: Iterable[Note]) -> list[Note]:
    return sorted(unique(notes), key=lambda note: (not note.lab_fault, note.device))


def _ordered_tests(tests: Iterable[TestResult]) -> list[TestResult]:
    return sorted((replace(test, findings=[]) for test in tests), key=lambda test: (test.id, test.attempt, test.device))
