import sys
from collections import Counter
from itertools import takewhile
from pathlib import Path
from statistics import median
from typing import Any

import click

from hmbridge.config_file import chosen_config
from hmbridge.connecting import open_bench
from hmbridge.errors import UsageError
from hmbridge.folders import check_unused
from hmbridge.protocol import Exchange
from hmbridge.replay.changes import Change, changes
from hmbridge.replay.playing import Player
from hmbridge.replay.script import Script, read_script
from hmbridge.text import excerpt
from hmbridge_cli.choices import choices
from hmbridge_cli.live import VIRTUAL_NOTICE, Progress, agent_outranks_lab, new_recording
from hmbridge_cli.output import finish_with_findings, say
from hmbridge_virtual.staging import staged

_WIDTH = 200
_MOST_LINES = 10


@click.command("replay")
@click.argument("recording", type=click.Path(path_type=Path))
@choices("config", "virtual", "device", "package", "reinstall", "mode", "out")
@click.option("--yes", is_flag=True, help="Send the requests without asking first.")
def command(recording: Path, yes: bool, **chosen: Any) -> None:
    """Send a recording's requests to a new build, and show what changed.

    The agent acts on them again, confirmations included, so replay asks first.
    """
    script = read_script(recording, chosen_config(chosen).waivers)
    config = chosen_config(chosen | {"dialect": script.header.dialect or None})
    check_unused(config.out)
    _ask(script, yes)
    with staged(config) as config, open_bench(config, Progress()) as bench:
        player = Player(script, bench)
        saved = new_recording(config, "replay")
        trial = bench.begin("replay", saved)
        try:
            with agent_outranks_lab(trial):
                player.play()
                if fault := bench.end().fault:
                    raise fault
        finally:
            bench.abandon()
            changed = sum(_show(script, old, call.agent.id, call.exchange) for old, call in player.calls.items())
    say(f"\n{changed} of {len(player.calls)} answer(s) changed. Each timing is a single sample.")
    if bench.virtual or script.header.virtual:
        say(VIRTUAL_NOTICE if bench.virtual else "The recorded timings are a virtual phone's.")
    finish_with_findings(trial.findings, as_json=False, checked=str(saved))


def _title(agent: str, exchange: Exchange) -> str:
    request = exchange.request
    said = f'"{excerpt(request.prompt)}"' if request.prompt else excerpt(request.method or request.raw)
    return f"{excerpt(agent)}  {said}"


def _ask(script: Script, yes: bool) -> None:
    if script.handshakes:
        say(f"{script.handshakes} key negotiation(s) are left out: keys are never recorded.")
    if yes:
        return
    say(f"The agent will act on these {len(script.requests)} request(s) again, and may book, pay or send:")
    for title, count in Counter(_title(*request) for request in script.requests).items():
        say(f"  {title}{f'  ({count} times)' if count > 1 else ''}")
    if not sys.stdin.isatty():
        raise UsageError("Nothing was sent: there is no terminal to ask in. Pass --yes to send them.")
    if not click.confirm("Send them?"):
        raise UsageError("Nothing was sent.")


def _show(script: Script, recorded: Exchange, agent: str, replayed: Exchange) -> bool:
    """Print how one answer differs, and tell whether it does."""
    compared = replayed.ended and recorded not in script.cut_short
    found = changes(recorded, replayed) if compared else []
    verdict = "changed" if found else "same" if compared else "cut short, so not compared"
    click.echo(f"\n{_title(agent, recorded)}  {click.style(verdict, fg='yellow' if found else None, bold=True)}")
    for change in found:
        _show_change(change)
    before, after = recorded.timings(), replayed.timings()
    times = (f"{name} {median(before[name]):.1f} -> {median(after[name]):.1f}" for name in after if name in before)
    if line := ", ".join(times):
        click.secho(f"  ms: {line.replace('_', ' ')}", dim=True)
    return bool(found)


def _show_change(change: Change) -> None:
    say(f"  {change.what}")
    # Long lines are shown from just before the place where they part.
    columns = zip(*change.removed, *change.added, strict=False) if change.removed and change.added else ()
    alike = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
    start = alike - _WIDTH // 4 if alike > _WIDTH // 2 else 0
    for sign, color, side in (("-", "red", change.removed), ("+", "green", change.added)):
        for line in side[:_MOST_LINES]:
            click.secho(f"    {sign} {'…' if start else ''}{excerpt(line[start:], _WIDTH)}", fg=color)
        if len(side) > _MOST_LINES:
            click.secho(f"    {sign} and {len(side) - _MOST_LINES:,} more lines", fg=color)
