import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from hmbridge.config import FILE_NAME
from hmbridge.config_file import chosen_config
from hmbridge.connecting import open_bench
from hmbridge.lab.bench import Bench
from hmbridge.target import agents_under_test
from hmbridge_cli.chatting import COMMANDS, Chat
from hmbridge_cli.choices import ONE_PHONE, choices
from hmbridge_cli.live import VIRTUAL_NOTICE, Progress
from hmbridge_cli.typing_in import lines
from hmbridge_virtual.staging import staged


@click.command("chat")
@choices(*ONE_PHONE)
def command(**chosen: Any) -> None:
    """Talk to an agent in the terminal, with its states, timings and findings as they happen.

    The agent acts on what you say. Type /help for the commands, or pipe in one message or command a line.
    """
    config = chosen_config(chosen)
    named = Path(chosen["config"] or config.root)
    settings = named if named.is_file() else config.root / FILE_NAME
    typed = sys.stdin.isatty()
    with staged(config) as config, open_bench(config, Progress()) as bench:
        chat = _begin(bench, settings)
        with suppress(KeyboardInterrupt):
            for line in lines(chat.listen, COMMANDS):
                chat.take(line)
                if chat.over:
                    break
            chat.listen()
    sys.exit(chat.exit_status(typed=typed))


def _begin(bench: Bench, settings: Path) -> Chat:
    agent = agents_under_test(bench.config, bench.target.agents.values())[0]
    bench.begin("chat")
    chat = Chat(bench, bench.agents[agent.id], settings)
    bench.session.ready(agent)
    note = chat.transcript.note
    note(
        f"Talking to {agent.id} on {bench.phone.serial}, in {bench.config.app.mode} mode. /help lists the commands.",
        "cyan",
    )
    if others := [name for name in bench.agents if name != agent.id]:
        note(f"The app also has {', '.join(others)}: choose with --agent.")
    if bench.virtual:
        note(VIRTUAL_NOTICE)
    chat.show_offers()
    return chat
