from pathlib import Path
from typing import Any

import click

from hmbridge_cli.choices import choices

SAMPLES = "10"


@click.command("demo")
@choices("out", "mode", "language")
def command(**chosen: Any) -> None:
    """Run the shipped suites on a virtual phone, with the sample app. It needs no phone and no DevEco Studio."""
    import hmbridge_device_tests
    from hmbridge.folders import new_run_folder
    from hmbridge_cli.suites import run_suites
    from hmbridge_virtual import SAMPLE_APP

    out = chosen["out"] or new_run_folder(Path.cwd(), "demo-")
    demo = {"config": str(SAMPLE_APP), "virtual": True, "samples": SAMPLES, "out": str(out)}
    # The demo is the same in any folder, whatever pytest settings or conftest.py that holds.
    run_suites(chosen | demo, ["--rootdir=.", "-c", str(Path(hmbridge_device_tests.__file__).with_name("pytest.ini"))])
