"""Text on its way to a terminal or a report."""

import re

# Controls other than tab and newline, direction overrides, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey or XML would refuse."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def excerpt(text: str, limit: int = 80) -> str:
    """One printable line of at most about `limit` characters."""
    cut = text if len(text) <= limit else text[:limit] + "…"
    return printable(cut).replace("\n", "\\n")
