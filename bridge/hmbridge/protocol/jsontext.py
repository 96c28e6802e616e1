"""Parsing JSON that may be hostile, within the stated limits."""

import json
import re
from itertools import accumulate
from typing import Any, NoReturn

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
    steps = (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))
    return any(depth > MAX_DEPTH for depth in accumulate(steps))


def parse(text: str) -> Any:
    """Raises ValueError, and nothing else."""
    if too_deep(text):
        raise ValueError(f"nested more than {MAX_DEPTH} deep")
    return DECODER.decode(text)


def utf8_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def string_at(fields: Any, key: str) -> str:
    """The string under this key, or "" whatever else is there."""
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def object_at(fields: Any, key: str) -> dict[str, Any]:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, dict) else {}
