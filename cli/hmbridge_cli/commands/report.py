import sys
from pathlib import Path

import click

from hmbridge_cli.output import say
from hmbridge_reports.words import LANGUAGES
lazy from hmbridge_reports.publish import PAGE, publish_runs
lazy from hmbridge_reports.terminal import summary

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("runs", nargs=-1, required=True, type=_PATH, metavar="DIR...")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Where to write.")
@click.option(
    "--baseline", multiple=True, type=_PATH, metavar="DIR", help="A run or a folder of runs. May be repeated."
)
@click.option("--language", type=click.Choice(LANGUAGES, case_sensitive=False), default="en", show_default=True)
def command(runs: tuple[Path, ...], out: Path | None, baseline: tuple[Path, ...], language: str) -> None:
    """Write report.html, summary.md, samples.csv and junit.xml, and exit with the verdict.

    Each DIR is a run (also one that was killed), a folder of runs, or a recording. The runs of one build are merged.
    With several builds, the report is about the last and draws the trend.

    Without --out, a single run's report goes into that run, and any other into a new folder under hmbridge-results.
    """
    published, folder = publish_runs(runs, out=out, baseline=baseline, language=language)
    click.echo(summary(published, after_pytest=False))
    say(f"\n{folder / PAGE}")
    sys.exit(published.exit_status)
