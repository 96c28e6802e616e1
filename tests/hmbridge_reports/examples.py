"""Small runs for the tests."""

import json

from benchmarks.made_up_runs import entries, run_info, write_journal
from hmbridge.protocol import Finding, Moment
from hmbridge_reports.folding import fold_entries
from hmbridge_reports.journal import AppInfo, Budget, Note, PhoneInfo, RunEnded, RunInfo, Sample, TestResult
from hmbridge_reports.model import Provenance, Results, Series
from hmbridge_reports.results import save

ERROR = Finding(rule="artifact-after-end", severity="error", message="Send it first.")
HOSTILE = (
    "=cmd|' /C calc'!A0 <script>alert(1)</script><img src=x onerror=alert(1)>\"'></code></pre></svg></style>"
    "\x1b[2J\x9b\u202e\x00\ud83d\n# [a](javascript:x) ![b](x) `c` *d* @all {{7*7}} {0};=1+1 你好"
)


def sample(ms=10.0, *, metric="total", scenario="book", **fields):
    return Sample(**{"device": "A", "agent": "ride", "turn": 1, **fields}, scenario=scenario, timings={metric: [ms]})


def series(samples_ms, *, metric="total", scenario="book", device="A", failures=0):
    return Series(device, "ride", scenario, 1, metric, list(samples_ms), failures)


def results(*all_series, model="M", os_build="6.0", **provenance):
    phones = [PhoneInfo(one.device, model, os_build) for one in all_series]
    return Results(verdict="passed", series=list(all_series), provenance=Provenance(phones=phones, **provenance))


def finished(*content, **info):
    return fold_entries([RunInfo(**info), *content, RunEnded()])


def stored_run(folder, version="1.0", *, day=1, extra=(), virtual=True, **options):
    info = run_info(version, started=f"2027-01-{day:02}T02:00:00+08:00", virtual=virtual)
    save(fold_entries([*entries(info, **options), *extra]), folder)
    return folder


def bare_run(folder, samples_ms, **changes):
    """A results.json with the keys that the format promises and no others."""
    row = {"device": "A", "agent": "a", "scenario": "s", "turn": 1, "metric": "total", "failures": 0}
    content = {"format": 1, "verdict": "passed", "series": [row | {"samples_ms": samples_ms}], "findings": []}
    folder.mkdir(parents=True)
    (folder / "results.json").write_text(json.dumps(content | changes))
    return folder


def hostile_run(folder, text=HOSTILE):
    """A run with `text` in every place that holds text."""
    timeline = [Moment(0, text), Moment(5, text, here=True), Moment(None, text)]
    finding = Finding(
        rule=text, severity="error", message=text, agent=text, prompt=text, timeline=timeline, file=text, waived=text
    )
    app, budgets = AppInfo(text, text, text), [Budget(text, 50, 1, text), Budget("cancel", 50, 1, text)]
    evidence = {text: "javascript:alert(1)", "elsewhere": "//example.invalid/x", "odd": text}
    content = [
        RunInfo(text, text, text, text, text, True, [app], budgets, {text: text}),
        PhoneInfo(text, text, text),
        *[Sample(text, text, text, 1, {text: [5], "total": [9]}, 1, timeline=timeline)] * 3,
        TestResult(text, "failed", text, 1, text, [finding], evidence),
        Note(text, lab_fault=True, device=text),
        RunEnded(),
    ]
    return write_journal(folder, content)
