"""The steps of a nightly run, the same on every CI system. Run it from the root of the app's project.

    python ci/nightly.py build                  on one host
    python ci/nightly.py test lab-1             on each host that has phones
    python ci/nightly.py publish lab-1 lab-2    on one host, once the hosts' results are copied to it

The exit status is hmbridge's: 0 passed, 1 the agent or its budget failed, 2 bad usage or input, 3 lab fault.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import click

from hmbridge.app.install import build_commands
from hmbridge.app.project import read_project
from hmbridge.config_file import load_config
from hmbridge.errors import AgentFault, LabFault, UsageError
from hmbridge_cli.output import failures_as_exit_status
from hmbridge_reports import allure, results
from hmbridge_reports.journal import Journal, Note, RunEnded, RunInfo

RESULTS = Path("nightly-results")
HOSTS = RESULTS / "hosts"
REPORT = RESULTS / "report"
BASELINE = Path("ci/baseline")

_WORST_FIRST = (AgentFault.exit_status, UsageError.exit_status, LabFault.exit_status, 0)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
def build() -> None:
    """Build the packages, once for all hosts, with the commands that `hmbridge init` prints."""
    config = load_config(Path.cwd())
    line = " && ".join(build_commands(read_project(config.root), config.app.mode))
    click.echo(line)
    if subprocess.run(line, shell=True, cwd=config.root, check=False).returncode:
        raise UsageError("The build failed. Check its output above, and that ohpm and hvigorw are on PATH.")


@main.command()
@click.argument("host")
@click.option("--virtual", is_flag=True, help="Use virtual phones.")
@click.argument("options", nargs=-1, type=click.UNPROCESSED, metavar="[-- OPTIONS OF hmbridge test]")
def test(host: str, virtual: bool, options: tuple[str, ...]) -> None:
    """Check this host's lab, then test on its phones."""
    run = _run_of(host)
    _make_new(run.parent)
    phones = ["--virtual"] if virtual else []
    # The doctor's word is kept for the morning and decides nothing: a run recovers phones, and sets broken ones aside.
    _hmbridge(["doctor", *phones], run.parent / "doctor.txt")
    status = _hmbridge(["test", *phones, "--explore", "--out", str(run), *options], run.parent / "test.txt")
    if status and not (results.is_run(run) and results.load(run).exit_status):
        said = (run.parent / "test.txt").read_text("utf-8", "replace").strip()[-1000:]
        _record_lab_fault(run.parent / "stopped", f"On {host}, `hmbridge test` stopped with status {status}: {said}")
    sys.exit(status)


@main.command()
@click.argument("hosts", nargs=-1, required=True)
@click.option("--baseline", type=click.Path(path_type=Path), help=f"The release's runs. Default: {BASELINE}, if there.")
def publish(hosts: tuple[str, ...], baseline: Path | None) -> None:
    """Merge the hosts' runs, compare them with the baseline, and write the report."""
    _make_new(REPORT)
    runs = _readable_runs()
    for problem in _problems(hosts, runs):
        _record_lab_fault(RESULTS / "missing", problem)
    sources = [str(path) for path in [*runs, *RESULTS.glob("missing")]]
    report = ["report", *sources, "--out", str(REPORT), "--language", load_config(Path.cwd()).report.language]
    baseline = baseline or (BASELINE if BASELINE.exists() else None)
    statuses = [_hmbridge([*report, *(["--baseline", str(baseline)] if baseline else [])], RESULTS / "report.txt")]
    if baseline and not results.is_run(REPORT):  # A baseline that cannot be used must not cost the night's report.
        statuses.append(_hmbridge(report, RESULTS / "report.txt"))
    if results.is_run(REPORT):
        _gather_allure(runs)
        _show_summary()
    statuses += [run.exit_status for run in runs.values()]
    sys.exit(min(statuses, key=_WORST_FIRST.index))


def _readable_runs() -> dict[Path, results.Results]:
    """A run that was damaged on its way here is left out, so its host counts as missing."""
    runs = {}
    for path in filter(results.is_run, sorted(HOSTS.glob("*/*"))):
        try:
            runs[path] = results.load(path)
        except UsageError as error:
            click.echo(str(error), err=True)
    return runs


def _problems(hosts: Sequence[str], runs: dict[Path, results.Results]) -> list[str]:
    """What would let a report of only part of the lab pass for the whole."""
    present = {path.parent for path in runs}
    problems = [f"{host} sent no results. Check its job." for host in hosts if _run_of(host).parent not in present]
    if len(set(map(results.build_of, runs.values())) - {None}) > 1:
        problems.append("The hosts tested different builds, and only the last is shown. Build once, for all hosts.")
    return problems


def _record_lab_fault(folder: Path, text: str) -> None:
    """Write a run that holds only this note, so that the merged report says it."""
    click.echo(text, err=True)
    with Journal(folder, "nightly") as journal:
        journal.write(RunInfo(started=datetime.now().astimezone().isoformat()))
        journal.write(Note(text, lab_fault=True))
        journal.write(RunEnded())


def _gather_allure(runs: dict[Path, results.Results]) -> None:
    for run in runs:
        if (run / allure.FOLDER).is_dir():
            shutil.copytree(run / allure.FOLDER, REPORT / allure.FOLDER, dirs_exist_ok=True)
    allure.write_allure_files(results.load(REPORT).provenance, REPORT)


def _show_summary() -> None:
    if page := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(page).open("ab") as summary:
            summary.write((REPORT / "summary.md").read_bytes())


def _run_of(host: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]*", host):
        raise UsageError(f"{host!r} cannot name a folder. Name the host with letters, digits, '.', '-' and '_'.")
    return HOSTS / host / "run"


def _make_new(folder: Path) -> None:
    if folder.exists():
        raise UsageError(f"{folder} holds an earlier night's results. Move it away, or use a clean workspace.")
    folder.mkdir(parents=True)


def _hmbridge(arguments: list[str], log: Path) -> int:
    """Run a command, with its output both on the job's page and in `log`."""
    program = shutil.which("hmbridge", path=sysconfig.get_path("scripts")) or "hmbridge"
    click.echo(f"$ hmbridge {' '.join(arguments)}")
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"}
    with (
        log.open("ab", buffering=0) as copy,
        subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
        ) as process,
    ):
        for line in process.stdout or ():
            copy.write(line)
            click.echo(line, nl=False)
    return process.returncode if process.returncode in _WORST_FIRST else LabFault.exit_status


if __name__ == "__main__":
    with failures_as_exit_status():
        main()
