"""hmbridge-init.json: what `init` put into a project, so that it can tell its own work from the user's."""

import hashlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import msgspec

from hmbridge.app.install.tree import BOM, Tree
from hmbridge.errors import UsageError
from hmbridge.files import read_text
from hmbridge.relay import Mode

LEDGER = "hmbridge-init.json"


class Addition(msgspec.Struct):
    """A member (with a key) or an item (without) that was appended in a JSON5 file."""

    file: str
    where: tuple[str | int, ...]
    key: str | None
    value: Any


class Part(msgspec.Struct, omit_defaults=True):
    """Changes that work only together. Paths start at the project's root."""

    files: dict[str, str] = {}  # the digest of each, as we wrote it
    additions: list[Addition] = []
    lines: dict[str, str] = {}  # appended to a script
    # The part stays for as long as something of the user's needs it:
    anchors: list[str] = []  # one of these files, if it is there and is not as we wrote it
    mentions: list[tuple[str, str]] = []  # a file that still has this text once our additions are out of it


class Ledger(msgspec.Struct):
    format: Literal[1]
    modes: list[Mode] = []
    parts: dict[str, Part] = {}
    folders: list[str] = []  # those that we made

    def paths(self) -> Iterator[str]:
        yield from self.folders
        for part in self.parts.values():
            yield from (*part.files, *part.lines, *part.anchors, *(file for file, _ in part.mentions))
            yield from (addition.file for addition in part.additions)


def digest(data: bytes) -> str:
    """The same whatever git or an editor did to the line ends and the BOM."""
    return hashlib.sha256(data.removeprefix(BOM.encode()).replace(b"\r\n", b"\n")).hexdigest()[:16]


def installed_modes(root: Path) -> list[Mode]:
    return read_ledger(root).modes


def read_ledger(root: Path) -> Ledger:
    path = root / LEDGER
    if not path.exists():
        return Ledger(format=1)
    advice = "Restore it from version control, or delete it and run `hmbridge init` again."
    try:
        ledger = msgspec.json.decode(read_text(path), type=Ledger)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise UsageError(f"{path} is damaged, or from a newer hmbridge ({error}). {advice}") from error
    for name in ledger.paths():
        # Windows' rules know both kinds of slash, and drives.
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts or "\0" in name:
            raise UsageError(f"{path} names {name!r}, which is outside the project. {advice}")
    return ledger


def write_ledger(tree: Tree, ledger: Ledger) -> None:
    path = tree.root / LEDGER
    if not ledger.parts:
        tree.delete(path)
    elif ledger != read_ledger(tree.root):
        tree.laid[path] = msgspec.json.format(msgspec.json.encode(ledger)) + b"\n"
