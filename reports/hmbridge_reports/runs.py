"""Finding the runs that a user means, and sorting them into builds."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from hmbridge.errors import UsageError
from hmbridge_reports.provenance import moment
from hmbridge_reports.results import FILE, Results, build_of, check_alike, is_run, load, read_results
from hmbridge_reports.series import grouped

_MAX_DEPTH = 3  # nightly/2027-01-02/host-a/RUN


class Run(NamedTuple):
    path: Path  # its folder, or the file that it was read from
    results: Results

    @property
    def started(self) -> datetime:
        return moment(self.results.provenance.started)


def load_runs(paths: Sequence[Path], *, without: Sequence[Path] = ()) -> list[Run]:
    """Each path is a run, a folder of runs, a results file or a recording. A run given twice counts once.

    `without` is left out of folders of runs, so that a new run may lie among its baseline.
    """
    named = [path.parent if path.name == FILE and path.is_file() else path for path in map(Path.resolve, paths)]
    left_out = {path.resolve() for path in without}
    found: list[Path] = []
    for path in named:
        inside = [run for run in _runs_under(path, _MAX_DEPTH) if run == path or run not in left_out]
        if not inside:
            problem = f"holds no {'other ' if left_out else ''}run" if path.exists() else "does not exist"
            raise UsageError(
                f"{path} {problem}. Give the folder that a run wrote (it has a {FILE}), or a folder of those."
            )
        found += inside
    runs = [Run(path, _read(path)) for path in dict.fromkeys(found)]
    originals = [run.results.provenance for run in runs if not run.results.provenance.derived]
    ids = {run_id for provenance in originals for run_id in provenance.run_ids}
    # A merged report that lies beside its own runs would count each sample twice.
    return [run for run in runs if not (originals and _repeats(run.results, ids))]


def _runs_under(path: Path, depth: int) -> list[Path]:
    if path.is_file() or is_run(path):
        return [path]
    if depth == 0 or not path.is_dir():
        return []
    return [
        run for child in sorted(path.iterdir()) if child.is_dir() for run in _runs_under(child.resolve(), depth - 1)
    ]


def _read(path: Path) -> Results:
    if path.is_dir():
        return load(path)
    if path.suffix.lower() == ".json":
        return read_results(path)
    from hmbridge_reports.recordings import results_of_recording

    return results_of_recording(path)


def _repeats(results: Results, ids: set[str]) -> bool:
    return results.provenance.derived and ids.issuperset(results.provenance.run_ids)


def by_build(runs: Sequence[Run]) -> list[list[Run]]:
    """The runs of each build, the build that was tested last at the end."""
    check_alike([run.results for run in runs])
    known = [run for run in runs if build_of(run.results) is not None] or runs

    def build(run: Run) -> object:
        # A host that failed before it read its packages still belongs in that night's report.
        own = build_of(run.results)
        return own if own is not None else build_of(min(known, key=lambda one: abs(one.started - run.started)).results)

    return sorted(grouped(runs, build).values(), key=lambda same: max(run.started for run in same))
