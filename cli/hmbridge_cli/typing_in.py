"""The lines that the user types or pipes in, while the link is listened to."""

import io
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import click
lazy from prompt_toolkit import PromptSession
lazy from prompt_toolkit.completion import WordCompleter
lazy from prompt_toolkit.history import FileHistory
lazy from prompt_toolkit.patch_stdout import patch_stdout

from hmbridge.files import as_text
from hmbridge.text import printable

_PROMPT = "> "
_LISTEN_EVERY_S = 0.2


def lines(listen: Callable[[], None], commands: Collection[str]) -> Iterator[str]:
    """`listen` is called again and again during the wait for a line, and never at another time."""
    return _typed(listen, commands) if sys.stdin.isatty() and sys.stdout.isatty() else _piped(listen)


@contextmanager
def _meanwhile(listen: Callable[[], None]) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(_LISTEN_EVERY_S):
            listen()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _piped(listen: Callable[[], None]) -> Iterator[str]:
    with as_text(cast(io.BufferedReader, sys.stdin.buffer), "The input") as text:
        while True:
            with _meanwhile(listen):
                line = text.readline()
            if not line:
                return
            if line.strip():
                click.secho(_PROMPT + printable(line.strip()), fg="green")
                yield line


def _typed(listen: Callable[[], None], commands: Collection[str]) -> Iterator[str]:
    history, path = None, Path(click.get_app_dir("hmbridge"), "chat-history")
    with suppress(OSError):  # with no home to write in, the history lasts for this chat
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        history = FileHistory(path)
    session: PromptSession[str] = PromptSession(
        [("ansigreen bold", _PROMPT)],
        history=history,
        completer=WordCompleter(list(commands), sentence=True),
        complete_while_typing=False,
        reserve_space_for_menu=0,
    )
    while True:
        try:
            with patch_stdout(raw=True), _meanwhile(listen):
                line = session.prompt()
        except KeyboardInterrupt:
            click.secho("To leave, type /quit or press Ctrl-D.", dim=True)
        except EOFError:
            return
        else:
            yield line
