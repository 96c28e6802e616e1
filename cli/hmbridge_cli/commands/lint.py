from pathlib import Path

import click

from hmbridge.app.lint import lint_paths, waive
from hmbridge.config_file import load_config
from hmbridge_cli.output import finish_with_findings


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help='Print {"findings": [...]}.')
def command(paths: tuple[Path, ...], as_json: bool) -> None:
    """Check that a phone would register the agents and let Xiaoyi reach them.

    PATH is a DevEco project (default: this folder), a .hap, .hsp or .app, or a file of agent cards. Give an app's
    packages together, since some mistakes show only between them.
    """
    paths = paths or (Path(),)
    findings = lint_paths(paths)
    waivers = load_config(paths[0] if paths[0].is_dir() else paths[0].parent).waivers if findings else {}
    finish_with_findings(waive(findings, waivers), as_json=as_json, checked=", ".join(map(str, paths)))
