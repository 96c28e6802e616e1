"""Parsing JSON that may be hostile, within the stated limits."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NoReturn

import msgspec

from hmbridge.protocol.limits import MAX_DEPTH

# The closing quote is optional so that an unterminated string is passed over once, not once per quote in it.
_NOT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++', re.DOTALL)
SURROGATE = re.compile("[\ud800-\udfff]")


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


# The standard parser, unlike msgspec's, reads half a surrogate pair and says where it stopped.
DECODER = json.JSONDecoder(parse_constant=_refuse)


def too_deep(text: str) -> bool:
    if text.count("{") + text.count("[") <= MAX_DEPTH:
        return False
    return any(depth > MAX_DEPTH for depth in accumulate(_steps(text)))


def breaks_off(text: str) -> bool:
    """Whether it opens more brackets than it closes."""
    return sum(_steps(text)) > 0


def _steps(text: str) -> Iterator[int]:
    return (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))


def parse(text: str) -> Any:
    """The value, or None if this is not sound JSON within the limits."""
    try:
        return None if too_deep(text) else msgspec.json.decode(text)
    except msgspec.DecodeError, UnicodeError:
        return None


def escape_surrogates(text: str) -> str:
    """UTF-8 cannot hold half a pair, but inside a JSON string its escape means the same."""
    return text.encode(errors="backslashreplace").decode()


def utf8_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def string_at(fields: Any, key: str) -> str:
    """The string under this key, or "" whatever else is there."""
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def object_at(fields: Any, key: str) -> dict[str, Any]:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, dict) else {}


_ID = re.compile(r'"id"\s*:\s*"([^"\\]{1,200})"')
_TASK_ID = re.compile(r'"(?:taskId"|task"\s*:\s*\{\s*"id")\s*:\s*"([^"\\]{1,200})"')


def salvage_ids(raw: str) -> tuple[str | None, str]:
    """The request id and task id of a frame that cannot be parsed, so that it is still laid to its turn."""
    request, task = _ID.search(raw), _TASK_ID.search(raw)
    return request[1] if request else None, task[1] if task else ""
