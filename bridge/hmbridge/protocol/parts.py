"""What an answer is made of: parts, the directives inside them, and artifacts put back together."""

import base64
import json
from collections.abc import Iterable
from typing import Any

import msgspec

# Directives that steer Xiaoyi or show progress. A part that holds only these is not the answer.
_BACKSTAGE = frozenset({"thinking", "tts", "uiSession", "readyReceive"})


class File(msgspec.Struct, frozen=True):
    name: str | None
    media_type: str | None
    url: str | None
    base64: str | None

    @property
    def content(self) -> bytes | None:
        if self.base64 is None:
            return None
        # A2A allows either alphabet, with or without padding.
        return base64.b64decode(self.base64.replace("-", "+").replace("_", "/"), padded=False)


class Card(msgspec.Struct, frozen=True):
    """A `uiExtensionCard` directive. A field that is missing or not a string is empty."""

    id: str
    bundle: str
    module: str
    ability: str
    payload: str
    summary: str

    @classmethod
    def read(cls, fields: dict[str, Any]) -> Card:
        keys = ("cardId", "bundleName", "moduleName", "abilityName", "payload", "summary")
        return cls(*(value if isinstance(value := fields.get(key), str) else "" for key in keys))

    @property
    def json(self) -> Any:
        return json.loads(self.payload)


class Part(msgspec.Struct, rename="camel", omit_defaults=True, forbid_unknown_fields=True, gc=False):
    text: str | None = None
    data: Any = None
    url: str | None = None
    raw: str | None = None
    media_type: str | None = None
    filename: str | None = None
    metadata: Any = None

    @classmethod
    def of_text(cls, text: str) -> Part:
        return cls(text=text, media_type="text/plain")

    @classmethod
    def of_data(cls, data: dict[str, Any]) -> Part:
        return cls(data=data)

    @classmethod
    def of_file(
        cls, source: str | bytes, *, filename: str | None = None, media_type: str = "application/octet-stream"
    ) -> Part:
        """A file by its URL, or by its content."""
        if isinstance(source, str):
            return cls(url=source, filename=filename, media_type=media_type)
        return cls(raw=base64.b64encode(source).decode(), filename=filename, media_type=media_type)

    @property
    def file(self) -> File | None:
        if self.url is None and self.raw is None:
            return None
        return File(self.filename, self.media_type, self.url, self.raw)

    @property
    def is_answer(self) -> bool:
        if isinstance(self.data, dict):
            return not _BACKSTAGE.issuperset(self.data)
        return bool(self.text or self.url or self.raw) or self.data is not None


def text_of(parts: Iterable[Part]) -> str:
    return "".join([part.text for part in parts if part.text])


def directives(parts: Iterable[Part], key: str, kind: type) -> list[Any]:
    """The well-typed values of one of Huawei's `data` keys."""
    return [part.data[key] for part in parts if isinstance(part.data, dict) and isinstance(part.data.get(key), kind)]


class Artifact(msgspec.Struct, gc=False):
    id: str
    name: str = ""
    parts: list[Part] = []
    chunks: int = 0
    closed: bool = False  # lastChunk was seen
    appended: bool = False
    last_ms: float | None = None

    @property
    def text(self) -> str:
        return text_of(self.parts)

    @property
    def json(self) -> Any:
        """Its data part, or else its text parsed as JSON."""
        for part in self.parts:
            if part.data is not None and part.is_answer:
                return part.data
        return json.loads(self.text)
