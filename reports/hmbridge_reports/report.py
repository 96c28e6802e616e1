"""What a report is about: one build's results, and what they are held against."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from hmbridge.errors import UsageError
from hmbridge.protocol.findings import Finding
from hmbridge_reports.budgets import Judgement, judge
from hmbridge_reports.comparison import Comparison
from hmbridge_reports.model import Results
from hmbridge_reports.series import grouped
from hmbridge_reports.words import Words


@dataclass(frozen=True)
class Published:
    results: Results
    comparison: Comparison | None = None
    baseline: Sequence[Results] = ()
    refusal: str = ""  # why the baseline that was given could not be used
    earlier: Sequence[Results] = ()  # the builds before this one, oldest first
    language: str = "en"

    @property
    def slower(self) -> bool:
        return self.comparison is not None and self.comparison.verdict == "slower"

    @property
    def exit_status(self) -> int:
        if self.comparison and self.slower:
            return self.comparison.exit_status
        return self.results.exit_status or (UsageError.exit_status if self.refusal else 0)

    @cached_property
    def words(self) -> Words:
        return Words(self.language)

    @cached_property
    def judgements(self) -> list[Judgement]:
        """Those that need attention first."""
        judgements = judge(self.results.budgets, self.results.series)
        return sorted(judgements, key=lambda one: (not one.broken, one.passed, -one.used if one.broken else 0))

    @cached_property
    def findings(self) -> list[Finding]:
        return _distinct(self.results.findings)

    @cached_property
    def unreported_findings(self) -> list[Finding]:
        """Those that no failed test's message tells of: late frames, lint findings, warnings."""
        failed = grouped((test for test in self.results.tests if test.outcome == "failed"), lambda test: test.id)
        return _distinct(
            finding
            for finding in self.results.findings
            if not any(finding.rule in test.message for test in failed.get(finding.test, ()))
        )


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    """One fault in an agent shows in many tests, and is read once."""
    groups = grouped(findings, lambda one: (one.rule, one.severity, one.agent, one.file, one.message, one.waived))
    return [replace(same[0], count=sum(one.count for one in same)) for same in groups.values()]
