import sys
from pathlib import Path

import click

from hmbridge_cli.output import print_json
from hmbridge_reports.comparison import FLOOR_MS, TOLERANCE_PERCENT, compare
from hmbridge_reports.results import merge
from hmbridge_reports.runs import load_runs
from hmbridge_reports.terminal import comparison_summary

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("baseline", nargs=-1, required=True, type=_PATH, metavar="BASE_DIR...")
@click.argument("new", type=_PATH, metavar="NEW_DIR")
@click.option(
    "--tolerance", default=TOLERANCE_PERCENT, show_default=True, metavar="PERCENT", help="A smaller change is none."
)
@click.option(
    "--floor-ms", default=FLOOR_MS, show_default=True, metavar="MS", help="The least tolerance, for short times."
)
@click.option("--json", "as_json", is_flag=True, help="Print the verdict and a row per series as JSON.")
def command(baseline: tuple[Path, ...], new: Path, tolerance: float, floor_ms: float, as_json: bool) -> None:
    """Tell whether a run is slower than its baseline. Only "slower" exits 1.

    Each BASE_DIR is a run or a folder of runs. Given several runs, the comparison allows for how they differ.
    """
    new_runs = load_runs([new])
    results = merge([run.results for run in new_runs])
    before = [run.results for run in load_runs(baseline, without=[run.path for run in new_runs])]
    comparison = compare(before, results, tolerance_percent=tolerance, floor_ms=floor_ms)
    if as_json:
        print_json(comparison)
    else:
        click.echo(comparison_summary(comparison, results.provenance))
    sys.exit(comparison.exit_status)
