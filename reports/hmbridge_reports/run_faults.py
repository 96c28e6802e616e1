"""What fails a run and is no test's own result, in the shape of test results, so that CI systems show it."""

from collections.abc import Iterator

from hmbridge_reports.answers import comparison_answer
from hmbridge_reports.journal import TestResult
from hmbridge_reports.report import Published
from hmbridge_reports.words import Words


def run_faults(report: Published) -> Iterator[TestResult]:
    results = report.results
    for finding in report.unreported_findings:
        if finding.fails:
            yield TestResult(
                f"hmbridge.findings::{finding.rule} {finding.test}".strip(),
                "failed",
                finding.device,
                message=str(finding),
            )
    failed = {(test.id, test.device) for test in results.tests if test.outcome == "failed"}
    for one in report.judgements:
        name, series = f"hmbridge.budgets::{Words().budget(one.budget)}", one.series
        if series and one.broken and not any((test, series.device) in failed for test in series.tests):
            turn = Words().turn(series.agent, series.scenario, series.turn)
            yield TestResult(f"{name} [{turn}]", "failed", series.device, message=str(one))
        elif one.status == "not-measured":
            due = results.budgets_due and not one.budget.default and results.verdict == "failed"
            yield TestResult(name, "failed" if due else "not-exercised", message=str(one))
    lab_faults = [note.text for note in results.notes if note.lab_fault] + [Words()("incomplete")] * (
        not results.complete
    )
    if lab_faults:
        yield TestResult("hmbridge::lab", "lab-fault", message="\n".join(lab_faults))
    if report.comparison and report.slower:
        answer = comparison_answer(report.comparison, Words())
        yield TestResult(
            "hmbridge::baseline", "failed", message="\n".join([f"{answer.question} {answer.text}", *answer.details])
        )
    elif report.refusal:
        yield TestResult("hmbridge::baseline", "lab-fault", message=report.refusal)
