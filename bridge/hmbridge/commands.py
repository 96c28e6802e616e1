"""Running the user's own commands: the build, the set-up and the power cycle."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress

import psutil

from hmbridge.config import Commands, Config
from hmbridge.errors import HmbridgeError, UsageError

_SHOWN_CHARS = 4000


def run_commands(
    commands: Commands, config: Config, *, setting: str, failure: type[HmbridgeError], env: Mapping[str, str] = {}
) -> None:
    """Run them in order from the project's folder, raising `failure` with the output of the first that fails."""
    words = [word for word in commands if isinstance(word, str)]
    lists = [command for command in commands if isinstance(command, list)]
    if words and lists:
        raise UsageError(f"`{setting}` mixes words and lists. Write one list of words for each command.")
    for command in [words] if words else lists:
        if problem := _run(command, config, setting, env):
            raise failure(f"The `{setting}` command {subprocess.list2cmdline(command)} {problem}")


def _run(command: list[str], config: Config, setting: str, env: Mapping[str, str]) -> str:
    # `which` adds .bat and .exe on Windows, where hvigorw is a batch file.
    program = shutil.which(config.root.absolute() / command[0]) or shutil.which(command[0])
    if program is None:
        raise UsageError(
            f"`{setting}` names {command[0]!r}, which is no program in {config.root} or on PATH. "
            'Give the command as its words, such as ["hvigorw", "assembleHap"].'
        )
    # A file, not a pipe: a build daemon that outlives the command would hold a pipe open.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        try:
            process = subprocess.Popen(
                [program, *command[1:]],
                cwd=config.root,
                env=os.environ | dict(env),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise UsageError(
                f"`{setting}` names {program}, which cannot be run: {error.strerror}. "
                "If it is a script, check its first line and its line endings, or name its interpreter first."
            ) from error
        try:
            status = process.wait(config.timeouts.command_s)
        except subprocess.TimeoutExpired:
            return f"did not end in {config.timeouts.command_s:g} s. If it needs longer, raise [timeouts] command_s."
        finally:
            if process.poll() is None:  # also when we are interrupted
                _kill_tree(process.pid)
                process.wait()
        if status == 0:
            return ""
        output.seek(0)
        return f"exited with {status}. Run it by hand to see why. It said:\n{output.read()[-_SHOWN_CHARS:]}"


def _kill_tree(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in (*root.children(recursive=True), root):
            with suppress(psutil.NoSuchProcess):
                process.kill()
