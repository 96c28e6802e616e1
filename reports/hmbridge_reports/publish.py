"""Everything that a finished run leaves for people to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hmbridge_reports.results import Results, fold, save


@dataclass(frozen=True)
class Published:
    results: Results
    comparison: None
    exit_status: int


def publish(run_dir: Path, *, baseline: Sequence[Path] = (), language: str = "en") -> Published:
    results = fold(run_dir)
    save(results, run_dir)
    return Published(results, None, results.exit_status)
