"""How long `hmbridge report` takes, and how much it writes.

The command runs in a new process, so its imports count; the best of three is taken, except over the year.
A sample is one timing of one turn: the large run has
8 phones, 5 scenarios and 4 metrics, and the huge one ten times the turns. Both are read from their results.json.
The year has 365 builds of 12 series with 100 samples each. All timings in them are invented.
"""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import made_up_runs
from benchmarks.figures import Figure
from benchmarks.stopwatch import hmbridge
from hmbridge_reports.folding import fold_entries
from hmbridge_reports.results import save

_PHONES = list("ABCDEFGH")
_SCENARIOS = ["book", "quote", "status", "cancel", "refund"]


def _megabytes(*files: Path) -> float:
    return sum(file.stat().st_size for file in files) / 1e6


def _stored_run(folder: Path, samples: int) -> Path:
    count = samples // (len(_PHONES) * len(_SCENARIOS) * made_up_runs.TIMINGS_PER_TURN)
    entries = made_up_runs.entries(made_up_runs.run_info(), count, devices=_PHONES, scenarios=_SCENARIOS)
    save(fold_entries(entries), folder)
    return folder


def _year(folder: Path) -> list[Path]:
    nights = []
    for night in range(365):
        started = datetime(2026, 1, 1, 2, tzinfo=UTC) + timedelta(days=night)
        info = made_up_runs.run_info(f"1.{night}", started=started.isoformat())
        nights.append(folder / f"{started:%Y-%m-%d}")
        save(fold_entries(made_up_runs.entries(info, scenarios=_SCENARIOS[:3], seed=night)), nights[-1])
    return nights


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        large, huge = _stored_run(root / "large", 100_000), _stored_run(root / "huge", 1_000_000)
        journal = made_up_runs.entries(made_up_runs.run_info(), 625, devices=_PHONES, scenarios=_SCENARIOS)
        unfolded = made_up_runs.write_journal(root / "journal-only", journal)
        nights = _year(root / "year")
        small_s, large_s, huge_s = (hmbridge("report", run, best_of=3) for run in (nights[0], large, huge))
        large_mb, huge_mb = _megabytes(*large.iterdir()), _megabytes(*huge.iterdir())
        page = f"of which report.html {_megabytes(large / 'report.html'):.2f} MB"
        return [
            Figure("Report of 1,200 samples", small_s, "s"),
            Figure("Report of 100,000 samples", large_s, "s", at_most=3),
            Figure(
                "The same from the journal of its 25,000 turns",
                hmbridge("report", unfolded, "--out", root / "folded", best_of=3),
                "s",
                at_most=3,
            ),
            Figure("Its files, results.json and CSV included", large_mb, "MB", at_most=10, detail=page),
            Figure("Ten times the samples: time", huge_s / large_s, "x", at_most=10, detail=f"{huge_s:.2f} s"),
            Figure("Ten times the samples: size", huge_mb / large_mb, "x", at_most=10, detail=f"{huge_mb:.1f} MB"),
            Figure("Trend of 365 nightly runs", hmbridge("report", root / "year", "--out", root / "trend"), "s"),
            Figure("Comparison with 364 baseline runs", hmbridge("compare", root / "year", nights[-1]), "s"),
        ]
