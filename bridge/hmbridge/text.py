"""Text on its way to a terminal or a report."""

import difflib
import re
from collections.abc import Collection

# Controls other than tab and newline, direction overrides, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey or XML would refuse."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def excerpt(text: str, limit: int = 80) -> str:
    """One printable line of at most about `limit` characters."""
    cut = text if len(text) <= limit else text[:limit] + "…"
    return printable(cut).replace("\n", "\\n")


def nearest(word: str, known: Collection[str]) -> str:
    """A sentence that names the known word that was probably meant."""
    match = difflib.get_close_matches(word[:100], known, n=1, cutoff=0)
    return f"Did you mean `{match[0]}`?" if match else "There are none."
