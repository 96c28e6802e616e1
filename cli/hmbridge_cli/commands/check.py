from pathlib import Path

import click

from hmbridge.checking import check_files
from hmbridge.config_file import load_config
from hmbridge_cli.output import finish_with_findings


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def command(files: tuple[Path, ...], as_json: bool) -> None:
    """Apply the rules to recordings, or to frames one a line as pasted from hilog. No phone is needed."""
    results = check_files(files, load_config().waivers)
    findings = [finding for result in results for finding in result.findings]
    frames = sum(result.frames for result in results)
    finish_with_findings(findings, as_json=as_json, checked=f"{frames:,} frame(s) in {len(results)} file(s)")
