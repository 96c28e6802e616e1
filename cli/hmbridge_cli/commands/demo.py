from pathlib import Path
from typing import Any

import click

from hmbridge_cli.choices import choices
lazy from hmbridge.folders import new_run_folder
lazy from hmbridge_cli.suites import run_suites
lazy from hmbridge_virtual import SAMPLE_APP


@click.command("demo")
@choices("out", "mode", "language")
def command(**chosen: Any) -> None:
    """Run the shipped suites on a virtual phone, with the sample app. It needs no phone and no DevEco Studio."""
    out = chosen["out"] or new_run_folder(Path.cwd(), "demo-")
    demo = {"config": str(SAMPLE_APP), "virtual": True, "out": str(out)}
    run_suites(chosen | demo, alone=True)
