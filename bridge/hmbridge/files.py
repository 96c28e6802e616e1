"""Reading the files that users give us."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hmbridge.errors import UsageError

MAX_SETTINGS_CHARS = 1 << 20


def not_text(name: object) -> UsageError:
    return UsageError(f"{name} is not UTF-8 or UTF-16 text (it may be GBK). Save it as UTF-8.")


@contextmanager
def as_text(raw: io.BufferedReader, name: object) -> Iterator[TextIO]:
    """Read UTF-8 or UTF-16 text, with or without a BOM and with any line ending."""
    try:
        with io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4])) as text:
            yield text
    except UnicodeError as error:
        raise not_text(name) from error


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open("rb") as raw, as_text(raw, path) as text:
            yield text
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path, limit: int = MAX_SETTINGS_CHARS) -> str:
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise UsageError(f"{path} is over the limit of {limit:,} characters. Check that it is the right file.")
    return text
