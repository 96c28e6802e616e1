"""What differs between two answers to one request. Ids, and how the text was cut into chunks, do not count."""

import difflib
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass

from hmbridge.protocol import Exchange, Part

_MOST_LINES_ALIGNED = 1_000  # aligning takes quadratic time


@dataclass(frozen=True)
class Change:
    what: str
    removed: list[str]
    added: list[str]


def _content(part: Part) -> str:
    if part.file is None:
        return json.dumps(part.data, ensure_ascii=False, sort_keys=True)
    digest = hashlib.sha256((part.raw or "").encode(errors="replace")).hexdigest()[:8]
    return f"file {part.filename or ''} {part.media_type or ''} {part.url or digest}"


def _artifacts(exchange: Exchange) -> list[str]:
    """Each by its name, with all but its text."""
    lines = []
    for artifact in exchange.artifacts:
        name = artifact.name or "unnamed"
        lines += [f"{name}: {_content(part)}" for part in artifact.parts if part.text is None] or [f"{name}: text"]
    return lines


_ASPECTS: dict[str, Callable[[Exchange], list[str]]] = {
    "states": lambda exchange: [" > ".join(state.name for state in exchange.states)] * bool(exchange.states),
    "text": lambda exchange: exchange.text.splitlines(),
    "artifacts": _artifacts,
    "error": lambda exchange: [f"{exchange.error.code} {exchange.error.message}"] if exchange.error else [],
    "findings": lambda exchange: sorted(f"{finding.severity} {finding.rule}" for finding in exchange.findings),
}


def changes(recorded: Exchange, replayed: Exchange) -> list[Change]:
    pairs = ((what, read(recorded), read(replayed)) for what, read in _ASPECTS.items())
    return [_change(what, before, after) for what, before, after in pairs if before != after]


def _change(what: str, before: list[str], after: list[str]) -> Change:
    if max(len(before), len(after)) > _MOST_LINES_ALIGNED:
        return Change(what, before, after)
    edits = [edit for edit in difflib.SequenceMatcher(None, before, after).get_opcodes() if edit[0] != "equal"]
    removed = [line for _, start, end, _, _ in edits for line in before[start:end]]
    return Change(what, removed, [line for _, _, _, start, end in edits for line in after[start:end]])
