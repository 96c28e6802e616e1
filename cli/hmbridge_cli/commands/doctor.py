import sys
import textwrap
from pathlib import Path
from typing import Any

import click

from hmbridge.app.project import is_project
from hmbridge.config import FILE_NAME
from hmbridge.config_file import chosen_config
from hmbridge.doctor.checks import PROVES_NOTHING, Check
from hmbridge.doctor.steps import examine
from hmbridge.errors import UsageError
from hmbridge.text import printable
from hmbridge_cli.choices import ONE_PHONE, choices
from hmbridge_cli.live import Progress
from hmbridge_cli.output import say
from hmbridge_virtual import SAMPLE_APP
from hmbridge_virtual.staging import staged

_COLORS = {"ok": "green", "FAILED": "red", "no": "yellow", "unclear": "yellow"}
_INDENT = " " * 26


@click.command("doctor")
@choices(*ONE_PHONE)
@click.option(
    "--report",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Save a report fit for a public bug report: no serials, tokens, prompts, names or paths.",
)
@click.option(
    "--screen-off",
    type=click.IntRange(1, 3600),
    metavar="SECONDS",
    help="Also turn the screen off for this long, to see if the relay freezes. The phone may lock.",
)
def command(report: Path | None, screen_off: int | None, **chosen: Any) -> None:
    """Check each step from hdc to a real request, and say what to do at the first that fails.

    It sends one scenario's first message. With no scenario, it sends only requests that ask for nothing.
    """
    if report and (report.exists() or not report.absolute().parent.is_dir()):
        raise UsageError(f"{report} exists already, or its folder does not. Name a new file.")
    config = chosen_config(chosen)
    if config.on_virtual and not is_project(config.root) and not (config.root / FILE_NAME).exists():
        say("There is no DevEco project here, so the sample app stands in.")
        config = chosen_config(chosen | {"config": SAMPLE_APP})
    with staged(config) as config:
        diagnosis = examine(config, Progress(), _show, screen_off or 0)
    if any(check.outcome != "not tried" for check in diagnosis.assumptions):
        say("\nAssumptions that only a real phone can confirm:")
        for check in diagnosis.assumptions:
            _show(check)
    else:
        say("\nNone of hmbridge's assumptions about real phones was tried.")
    if diagnosis.virtual:
        say(f"\n{PROVES_NOTHING}")
    if report:
        report.write_text(diagnosis.public_report(), "utf-8")
        say(f"\nThe report is in {report}.")
    sys.exit(diagnosis.exit_status)


def _show(check: Check) -> None:
    outcome = click.style(f"{check.outcome:<10}", fg=_COLORS.get(check.outcome), dim=check.outcome not in _COLORS)
    # An error's own message says more to its reader than where it was raised.
    text = check.private if check.raised else "\n".join(filter(None, (check.summary, check.private)))
    click.echo(f"{outcome}{check.name:<16}{textwrap.indent(printable(text), _INDENT).lstrip()}".rstrip())
