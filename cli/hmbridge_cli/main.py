"""The `hmbridge` command. Each subcommand is imported only when it runs, so `--help` stays instant."""

import io
import sys
from importlib import import_module
from typing import Any

import click

lazy from hmbridge.signals import stops_as_ctrl_c
lazy from hmbridge_cli.output import failures_as_exit_status

COMMANDS = {
    "demo": "Run the shipped suites on a virtual phone, with the sample app.",
    "init": "Add the relay and hmbridge.toml to a DevEco project.",
    "test": "Test the app's agents on a phone.",
    "devices": "List the phones, their condition and who holds them.",
    "doctor": "Check each step from hdc to a real request.",
    "chat": "Talk to an agent in the terminal.",
    "watch": "Follow Xiaoyi's own conversation with an agent.",
    "replay": "Send a recording's requests to a new build.",
    "lint": "Check a project, package or agent card.",
    "check": "Apply the rules to recordings or pasted frames.",
    "rules": "List the rules, or explain one.",
    "report": "Write the report of one or more runs.",
    "compare": "Tell whether a run is slower than its baseline.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"hmbridge_cli.commands.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # An agent can send half a surrogate pair, which no encoding holds.
                stream.reconfigure(errors="backslashreplace")
        with stops_as_ctrl_c(), failures_as_exit_status():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 passed, 1 the agent or its budget failed, 2 bad usage or input, 3 lab fault.",
)
@click.version_option(package_name="hmbridge")
def main() -> None:
    """Play Xiaoyi against a HarmonyOS app's agent."""
