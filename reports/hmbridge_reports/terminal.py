"""The closing lines of a run."""

from hmbridge_reports.budgets import judge
from hmbridge_reports.publish import Published


def summary(published: Published) -> str:
    results = published.results
    return "\n".join([results.verdict, *map(str, judge(results.budgets, results.series))])
