from pathlib import Path
from typing import get_args

import click

from hmbridge.app.install import Plan, next_steps, plan_init, plan_undo
from hmbridge.errors import UsageError
from hmbridge.relay import Mode
from hmbridge.text import printable
from hmbridge_cli.output import say


@click.command("init")
@click.argument("project", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option(
    "--mode",
    "modes",
    type=click.Choice(get_args(Mode), case_sensitive=False),
    multiple=True,
    help="How the relay reaches the agent. Modes add up. Default: those already there, or else hosted.",
)
@click.option("--dry-run", is_flag=True, help="Show the changes and make none.")
@click.option("--undo", is_flag=True, help="Take out all that init added, and keep all that you have edited.")
def command(project: Path, modes: tuple[Mode, ...], dry_run: bool, undo: bool) -> None:
    """Add the relay and hmbridge.toml to a DevEco project.

    Run it again after you add an agent or upgrade hmbridge. It never overwrites an edit of yours.
    """
    if undo and modes:
        raise UsageError("--undo takes out every mode. Leave out --mode, and add the ones you want again afterwards.")
    plan = plan_undo(project) if undo else plan_init(project, modes)
    if plan.changes:
        say(plan.diff() + "\n")
    if not dry_run:
        plan.apply()
    say(_outcome(plan, dry_run))
    for note in plan.notes:
        click.secho(f"\n{printable(note)}", fg="yellow")
    if not undo:
        say("\n" + next_steps(plan, modes))


def _outcome(plan: Plan, dry_run: bool) -> str:
    if not plan.changes:
        return f"Nothing to change in {plan.root}."
    return f"{'Would change' if dry_run else 'Changed'} {len(plan.changes)} file(s) in {plan.root}."
