"""Everything that a run, or several, leaves for people to read."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from hmbridge.errors import UsageError
from hmbridge.folders import unused_run_folder
from hmbridge_reports import page
from hmbridge_reports.allure import write_allure_faults, write_allure_files
from hmbridge_reports.comparison import compare
from hmbridge_reports.journal import TestResult, journal_files
from hmbridge_reports.junit import write_junit
from hmbridge_reports.markdown import markdown
from hmbridge_reports.report import Published
from hmbridge_reports.results import FILE, Results, fold, merge, read_results, save
from hmbridge_reports.runs import Run, by_build, load_runs
from hmbridge_reports.spreadsheet import write_csv

__all__ = ["PAGE", "Published", "publish", "publish_runs"]

PAGE = "report.html"


def publish(run_dir: Path, *, baseline: Sequence[Path] = (), language: str = "en") -> Published:
    """End a run. A baseline that cannot be used costs the comparison, not the night's report."""
    results = fold(run_dir)
    save(results, run_dir)
    try:
        report = _compared(results, load_runs(baseline, without=[run_dir]), [], language)
    except UsageError as error:
        report = Published(results, refusal=str(error), language=language)
    write_allure_files(results.provenance, run_dir)
    write_allure_faults(report, run_dir)
    _write(report, run_dir)
    return report


def publish_runs(
    paths: Sequence[Path], *, out: Path | None = None, baseline: Sequence[Path] = (), language: str = "en"
) -> tuple[Published, Path]:
    """Report on the last build among stored runs, with the trend over the others. Returns the folder too."""
    runs = load_runs(paths)
    *earlier, latest = by_build(runs)
    baseline_runs = load_runs(baseline, without=[run.path for run in latest])
    own_folder = runs[0].path if len(runs) == 1 and runs[0].path.is_dir() else None
    folder = out.resolve() if out else own_folder or unused_run_folder(Path(), "report-").resolve()
    if folder == own_folder:
        results = runs[0].results
    else:
        _check_free(folder, [*runs, *baseline_runs])
        merged = merge([_relinked(run, folder) for run in latest])
        results = replace(merged, provenance=replace(merged.provenance, derived=True))
    report = _compared(results, baseline_runs, [merge([run.results for run in build]) for build in earlier], language)
    if folder != own_folder or not (folder / FILE).exists():
        save(results, folder)
    _write(report, folder)
    return report, folder


def _compared(results: Results, baseline_runs: list[Run], earlier: list[Results], language: str) -> Published:
    baseline = [run.results for run in baseline_runs]
    comparison = compare(baseline, results, language=language) if baseline else None
    return Published(results, comparison, baseline, earlier=earlier, language=language)


def _write(report: Published, folder: Path) -> None:
    (folder / PAGE).write_text(page.render(report), encoding="utf-8")
    (folder / "summary.md").write_text(markdown(report), encoding="utf-8")
    write_junit(report, folder / "junit.xml")
    write_csv(report.results, folder / "samples.csv")


def _check_free(folder: Path, inputs: list[Run]) -> None:
    """Only an earlier report's results.json may be replaced, and not while it is being read."""
    if any(run.path in (folder, folder / FILE) for run in inputs):
        raise UsageError(f"{folder} is one of the runs being read. Give --out a new folder.")
    if any(folder in run.path.parents for run in inputs if run.path.is_dir()):
        raise UsageError(f"A {FILE} in {folder} would hide the runs inside it. Give --out a new folder.")
    if journal_files(folder) or ((folder / FILE).exists() and not read_results(folder / FILE).provenance.derived):
        raise UsageError(f"{folder} holds another run's results. Give --out a new folder.")


def _relinked(run: Run, folder: Path) -> Results:
    """The run's results, with its evidence as seen from another folder."""
    home = run.path if run.path.is_dir() else run.path.parent

    def relink(test: TestResult) -> TestResult:
        # On Windows no relative path leads to another drive.
        reachable = {label: home / path for label, path in test.evidence.items() if (home / path).drive == folder.drive}
        return replace(
            test, evidence={k: Path(os.path.relpath(path, folder)).as_posix() for k, path in reachable.items()}
        )

    results = run.results
    return replace(results, tests=list(map(relink, results.tests)), superseded=list(map(relink, results.superseded)))
