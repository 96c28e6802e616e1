"""Recordings: JSON Lines with a header and then one event a line, written as they happen."""

from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Self

import msgspec

from hmbridge.errors import UsageError
from hmbridge.files import open_text
from hmbridge.protocol import AgentProfile, Event, Kind
from hmbridge.protocol.jsontext import SURROGATE
from hmbridge.protocol.limits import MAX_LINE_CHARS

FORMAT = 1
_SECRETS = (Kind.AUTH_REQUEST, Kind.AUTH_REPLY)
_encode = msgspec.json.Encoder().encode
_decode_event = msgspec.json.Decoder(Event).decode


class Header(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    test: str = ""
    device: str = ""
    model: str = ""
    mode: str = ""
    dialect: str = ""  # empty: told from each request
    virtual: bool = False
    debug: bool | None = None
    started: str = ""  # ISO 8601
    agents: dict[str, AgentProfile] = {}
    redacted: bool = False


class RecordingWriter:
    """Each event reaches the file at once, so a run that is killed leaves all that it saw."""

    def __init__(self, path: Path, header: Header, *, redact: bool = False) -> None:
        self.path = path
        self._redactor = None
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb", buffering=0)
        self._file.write(_encode(msgspec.structs.replace(header, redacted=redact)) + b"\n")

    def write(self, event: Event) -> None:
        if event.kind in _SECRETS:
            event = msgspec.structs.replace(event, raw="")
        try:
            line = _encode(event)
        except UnicodeEncodeError:
            # Inside a JSON string, half a surrogate pair and its escape mean the same.
            line = _encode(msgspec.structs.replace(event, raw=SURROGATE.sub(lambda m: ascii(m[0])[1:-1], event.raw)))
        self._file.write(line + b"\n")

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.close()


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS), ""), 1):
            if len(line) == MAX_LINE_CHARS:
                raise UsageError(f"{path}:{number} is over the limit of {MAX_LINE_CHARS:,} characters for a line.")
            yield number, line


def read_recording(path: Path) -> tuple[Header, Iterator[tuple[int, Event]]]:
    lines = read_lines(path)
    first = next((line for _, line in lines if line.strip()), "")
    header = msgspec.json.decode(first, type=Header)
    return header, ((number, _decode_event(line)) for number, line in lines)
