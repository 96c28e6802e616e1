"""Where results go: a new folder each time, so that nothing is overwritten."""

import hashlib
import re
from datetime import datetime
from pathlib import Path

from hmbridge.errors import UsageError

RESULTS = "hmbridge-results"
_LONGEST_NAME = 60  # Windows allows 260 characters for a whole path


def check_unused(out: Path | None) -> None:
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} is not an empty folder, and results overwrite nothing. Name a new one.")


def new_run_folder(root: Path, prefix: str = "") -> Path:
    parent = root / RESULTS
    if not parent.exists():
        parent.mkdir(exist_ok=True)
        (parent / ".gitignore").write_text("*\n", "utf-8")
    name = f"{prefix}{datetime.now():%Y%m%d-%H%M%S}"
    folder, number = parent / name, 1
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            number += 1
            folder = parent / f"{name}-{number}"
        else:
            return folder


def folder_name(text: str) -> str:
    """A name that every file system takes, and that differs wherever the texts do."""
    readable = re.sub(r"[^\w-]+", "-", text.rpartition("::")[2]).strip("-")[:_LONGEST_NAME]
    return f"{readable}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"
