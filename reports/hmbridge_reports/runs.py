"""Finding the runs that a user means, and sorting them into builds."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from hmbridge.errors import UsageError
from hmbridge_reports.provenance import moment
from hmbridge_reports.results import FILE, Results, build_of, check_alike, is_run, load, read_results
from hmbridge_reports.series import grouped
lazy from hmbridge_reports.recordings import results_of_recording

_MAX_DEPTH = 3  # nightly/2027-01-02/host-a/RUN


class Run(NamedTuple):
    path: Path  # its folder, or the file that it was read from
    results: Results

    @property
    def started(self) -> datetime:
        return moment(self.results.provenance.started)

    @property
    def ids(self) -> set[str]:
        return set(self.results.provenance.run_ids)

    @property
    def derived(self) -> bool:
        return self.results.provenance.derived


def load_runs(paths: Sequence[Path], *, without: Sequence[Path] = ()) -> list[Run]:
    """Each path is a run, a folder of runs, a results file or a recording. No run's samples count twice.

    The runs in `without` are left out, with their copies and merged reports, so that a new run may lie among its
    baseline.
    """
    left_out = {path.resolve() for path in without}
    found: list[Path] = []
    for path in map(Path.resolve, paths):
        found += _runs_named(path.parent if path.name == FILE and path.is_file() else path, left_out)
    runs = [Run(path, _read(path)) for path in dict.fromkeys(found)]
    new = [Run(path, _read(path)) for path in left_out] if runs else []
    others = [run for run in runs if not any(_overlap(run, one) for one in new)]
    return _once_each(others or runs)  # with no others, a run was held against itself on purpose


def _runs_named(path: Path, left_out: set[Path]) -> list[Path]:
    inside = [run for run in _runs_under(path, _MAX_DEPTH) if run == path or run not in left_out]
    if not inside:
        problem = f"holds no {'other ' if left_out else ''}run" if path.exists() else "does not exist"
        raise UsageError(f"{path} {problem}. Give the folder that a run wrote (it has a {FILE}), or a folder of those.")
    return inside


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
    return results_of_recording(path)


def _once_each(runs: list[Run]) -> list[Run]:
    """A merged report gives way to its own runs if all are here. If only some are, they give way to it."""
    originals = [run for run in runs if not run.derived]
    ids = {run_id for run in originals for run_id in run.ids}
    needed = [run for run in runs if not (run.derived and originals and run.ids <= ids)]
    kept: dict[Path, Run] = {}
    for run in sorted(needed, key=lambda run: -len(run.ids)):
        holder = next((one for one in kept.values() if _overlap(one, run)), None)
        if holder is None:
            kept[run.path] = run
        elif not run.ids <= holder.ids:
            raise UsageError(f"The reports {holder.path} and {run.path} share some of their runs. Give the runs.")
    return [run for run in runs if run.path in kept]


def _overlap(one: Run, other: Run) -> bool:
    """Whether they hold some of the same samples. Two recordings of one run can have the same id, and do not."""
    shared = not one.ids.isdisjoint(other.ids)
    return one.path == other.path or (shared and (one.derived or other.derived or one.results == other.results))


def by_build(runs: Sequence[Run]) -> list[list[Run]]:
    """The runs of each build, the build that was tested last at the end."""
    check_alike([run.results for run in runs])
    known = [run for run in runs if build_of(run.results) is not None] or runs

    def build(run: Run) -> object:
        # A host that failed before it read its packages still belongs in that night's report.
        own = build_of(run.results)
        return own if own is not None else build_of(min(known, key=lambda one: abs(one.started - run.started)).results)

    return sorted(grouped(runs, build).values(), key=lambda same: max(run.started for run in same))
