from typing import Any

import click

from hmbridge_cli.choices import choices
lazy from hmbridge_cli.suites import run_suites


@click.command("test")
@choices()
@click.argument("pytest_arguments", nargs=-1, type=click.UNPROCESSED, metavar="[-- PYTEST ARGS]")
def command(pytest_arguments: tuple[str, ...], **chosen: Any) -> None:
    """Lint the app, install it, and run the shipped suites against its agents.

    What follows `--` goes to pytest: your own test files, or `-k latency` to choose among the tests.
    """
    run_suites(chosen, pytest_arguments)
