"""Where results go: a new folder each time, so that nothing is overwritten."""

import hashlib
import itertools
import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from hmbridge.errors import UsageError

RESULTS = "hmbridge-results"
_LONGEST_NAME = 60  # Windows allows 260 characters for a whole path


def check_unused(out: Path | None) -> None:
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} is not an empty folder, and results overwrite nothing. Name a new one.")


def unused_run_folder(root: Path, prefix: str = "") -> Path:
    """Only names it, for a caller that may yet have nothing to write."""
    parent = root / RESULTS
    if not parent.exists():
        parent.mkdir(exist_ok=True)
        (parent / ".gitignore").write_text("*\n", "utf-8")
    name = f"{prefix}{datetime.now():%Y%m%d-%H%M%S}"
    folders = (parent / (name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    return next(folder for folder in folders if not os.path.lexists(folder))


def new_run_folder(root: Path, prefix: str = "") -> Path:
    while True:
        folder = unused_run_folder(root, prefix)
        with suppress(FileExistsError):  # another run was quicker
            folder.mkdir()
            return folder


def folder_name(text: str) -> str:
    """A name that every file system takes, and that differs wherever the texts do."""
    readable = re.sub(r"[^\w-]+", "-", text.rpartition("::")[2]).strip("-")[:_LONGEST_NAME]
    return f"{readable}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"
