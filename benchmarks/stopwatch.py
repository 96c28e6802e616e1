"""Timing a whole command, start-up included."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from tests.rig import command, environment


def seconds(
    arguments: Sequence[object], cwd: Path | None = None, *, status: int = 0, typed: str = "", **env: str
) -> float:
    started = time.perf_counter()
    done = subprocess.run(
        list(map(str, arguments)),
        cwd=cwd,
        env=environment(env),
        input=typed.encode(),
        capture_output=True,
        timeout=900,
        check=False,
    )
    elapsed = time.perf_counter() - started
    if done.returncode != status:
        raise RuntimeError(f"{arguments} exited with {done.returncode}: {(done.stdout + done.stderr)[-2000:].decode()}")
    return elapsed


def hmbridge(*arguments: object, cwd: Path | None = None, best_of: int = 1, status: int = 0, typed: str = "") -> float:
    return min(seconds(command("hmbridge", *arguments), cwd, status=status, typed=typed) for _ in range(best_of))
