"""From what a run wrote down to results.json, verdicts on budgets, comparisons and reports."""
