# ruff: noqa: SIM905
"""Taking the words out of events, while keeping all that the rules look at.

Text becomes noise of the same length and size, in which equal beginnings stay equal. Ids become other ids. Both
depend on a key that is thrown away, so a guess at the words cannot be checked.
"""

import json
import os
import re
import string
from hashlib import blake2b
from typing import Any

from msgspec.structs import replace

from hmbridge.protocol import jsontext
from hmbridge.protocol.directives import DIRECTIVES, is_base64
from hmbridge.protocol.events import Event, Kind
from hmbridge.protocol.limits import MAX_DEPTH

_IDS = frozenset({"id", "taskId", "task_id", "contextId", "context_id", "artifactId", "artifact_id"})
_NAMES = frozenset({"jsonrpc", "method", "state", "role", "kind", "type", "mediaType", "media_type", "timestamp"})
_NUMBERS = frozenset({"id", "code", "state", "role", "historyLength", "progress"})
_DIRECTIVE_NAMES = {
    "uiExtensionCard": ("bundleName", "moduleName", "abilityName"),
    "uiSession": ("action", "uiSessionState"),
}
_STRUCTURE = frozenset(
    """
    params result error task statusUpdate status_update artifactUpdate artifact_update message status artifact
    artifacts history parts configuration
    """.split()
)
_KEYS = frozenset(
    """
    text data url raw filename metadata name description extensions append lastChunk last_chunk final messageId
    message_id referenceTaskIds reference_task_ids returnImmediately agentId traceId sessionId reasoningText query
    content payload partId cardId summary reply openingText openingQuestions readyReceive
    """.split()
).union(_IDS, _NAMES, _NUMBERS, _STRUCTURE, DIRECTIVES, *_DIRECTIVE_NAMES.values())
_is_name = re.compile(r"[\w./:+-]{0,64}", re.ASCII).fullmatch
# Stand-ins by a character's size in UTF-8. Those of one byte keep base64 valid.
_NOISE = {
    1: string.ascii_letters + string.digits,
    2: "".join(map(chr, range(0x410, 0x450))),
    3: "".join(map(chr, range(0x2801, 0x2900))),
    4: "".join(map(chr, range(0x1D400, 0x1D434))),
}
_REMEMBERED = 200_000


class Redactor:
    def __init__(self) -> None:
        self._keyed = blake2b(key=os.urandom(16), digest_size=6)
        self._taken: dict[tuple[bytes, str], str] = {}

    def redact(self, event: Event) -> Event:
        if event.kind in (Kind.REQUEST, Kind.FRAME):
            return replace(event, raw=self._json(event.raw))
        if event.kind is Kind.FINDING:
            return replace(event, raw=event.raw.partition(" ")[0])
        return replace(event, raw=self._noise(event.raw)) if event.kind is Kind.CRASH else event

    def _json(self, raw: str) -> str:
        if jsontext.too_deep(raw):
            redacted = self._unparsed(raw) + "[" * MAX_DEPTH
        else:
            try:
                value = self._value(jsontext.DECODER.decode(raw), "", "", True)
                redacted = jsontext.escape_surrogates(json.dumps(value, ensure_ascii=False, separators=(",", ":")))
            except ValueError:
                redacted = self._unparsed(raw)
        return redacted + " " * (jsontext.utf8_size(raw) - jsontext.utf8_size(redacted))

    def _unparsed(self, raw: str) -> str:
        request_id, task_id = jsontext.salvage_ids(raw)
        return f'{{"id":"{self._alias(request_id or "")}","taskId":"{self._alias(task_id)}",'

    def _value(self, value: Any, key: str, parent: str, in_protocol: bool) -> Any:
        """`in_protocol` is false inside an app's own data, where a key such as `id` or `state` may hold anything."""
        if isinstance(value, list):
            return [self._value(item, key, parent, in_protocol) for item in value]
        if isinstance(value, dict):
            inside = in_protocol and (not key or key in _STRUCTURE)
            return {
                name if name in _KEYS else self._alias(name): self._value(item, name or "?", key, inside)
                for name, item in value.items()
            }
        if isinstance(value, str):
            return self._string(value, key, parent, in_protocol)
        return value if value is None or isinstance(value, bool) or (in_protocol and key in _NUMBERS) else 0

    def _string(self, text: str, key: str, parent: str, in_protocol: bool) -> str:
        if _is_name(text) and ((in_protocol and key in _NAMES) or key in _DIRECTIVE_NAMES.get(parent, ())):
            return text
        if in_protocol and key in _IDS:
            return self._alias(text)
        if key == "raw" and not is_base64(text):
            return "?" + self._noise(text[1:])
        return self._noise(text)

    def _alias(self, name: str) -> str:
        digest = self._keyed.copy()
        digest.update(name.encode(errors="surrogatepass"))
        return name and digest.hexdigest() + "\ud800" * bool(jsontext.SURROGATE.search(name))

    def _noise(self, text: str) -> str:
        digest, noise = self._keyed.copy(), []
        for character in text:
            if jsontext.SURROGATE.match(character):
                noise.append("\ud800")
                continue
            before, encoded = digest.digest(), character.encode()
            digest.update(encoded)
            noise.append(self._stand_in(before, character, _NOISE[len(encoded)], digest.digest()[0]))
        return "".join(noise)

    def _stand_in(self, before: bytes, character: str, choices: str, first_choice: int) -> str:
        """One that no other character has after the same beginning, so that texts that differ still do."""
        if len(self._taken) > _REMEMBERED:
            self._taken.clear()
        for offset in range(len(choices)):
            choice = choices[(first_choice + offset) % len(choices)]
            if self._taken.setdefault((before, choice), character) == character:
                break
        return choice
