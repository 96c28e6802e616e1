"""One request and all that answered it."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from hmbridge.protocol.findings import Finding, Moment
from hmbridge.protocol.frames import Frame
from hmbridge.protocol.parts import Artifact, Card, File, Part, directives, text_of
from hmbridge.protocol.requests import Request
from hmbridge.protocol.states import TaskState
from hmbridge.protocol.wire import RpcError
from hmbridge.text import excerpt

METRICS = ("first_frame", "first_content", "chunk_gap", "total", "cancel", "cold_first_frame")
_HEAD, _TAIL = 4, 8
_TRIM_AT = _HEAD + 4 * _TAIL
_SMALL = 1_000


def _describe(moment: Frame | Moment) -> Moment:
    return moment if isinstance(moment, Moment) else Moment(moment.ms, f"<- {moment.label}")


class Exchange(msgspec.Struct, eq=False, weakref=True):
    """What Xiaoyi would make of a turn. Frames that came after its end are in the timeline only."""

    request: Request
    seq: int = 0
    test: str = ""
    answered: bool = False
    ended: bool = False
    frames: list[Frame] = []
    findings: list[Finding] = []
    state: TaskState | None = None
    states: list[TaskState] = []  # without repeats, and without the stored state that opens a resumed stream
    task_id: str | None = None
    context_id: str | None = None
    error: RpcError | None = None
    by_id: dict[str, Artifact] = {}
    progress_parts: list[Part] = []
    closing_parts: Sequence[Part] = ()
    first_frame_ms: float | None = None
    first_content_ms: float | None = None
    chunk_gaps_ms: list[float] = []
    total_ms: float | None = None
    cancel_ms: float | None = None
    cold_first_frame_ms: float | None = None
    _moments: list[Frame | Moment] = []
    _skipped: int = 0

    def __repr__(self) -> str:
        outcome = self.error or self.state or ("ended" if self.ended else "open")
        return f"<Exchange {self.request.method} {excerpt(self.request.prompt, 30)!r}: {outcome}>"

    @property
    def artifacts(self) -> list[Artifact]:
        return list(self.by_id.values())

    def artifact(self, id_or_name: str) -> Artifact:
        named = (artifact for artifact in self.by_id.values() if artifact.name == id_or_name)
        if artifact := self.by_id.get(id_or_name) or next(named, None):
            return artifact
        raise KeyError(f"No artifact {id_or_name!r}; the agent sent {[a.name or a.id for a in self.artifacts]}")

    @property
    def text(self) -> str:
        """What the user reads: each artifact's text, then the closing message or question."""
        texts = [artifact.text for artifact in self.by_id.values()] + [text_of(self.closing_parts)]
        return "\n".join(filter(None, texts))

    @property
    def question(self) -> str | None:
        return text_of(self.closing_parts) if self.state and self.state.suspended else None

    @property
    def parts(self) -> Iterator[Part]:
        yield from self.progress_parts
        for artifact in self.by_id.values():
            yield from artifact.parts
        yield from self.closing_parts

    @property
    def thinking(self) -> str:
        return "".join(directives(self.parts, "thinking", str))

    @property
    def suggestions(self) -> list[Any]:
        """The items of `suggestions` and of the chips' `suggestionCandidates`, as sent."""
        keys = ("suggestions", "suggestionCandidates")
        return [item for key in keys for items in directives(self.parts, key, list) for item in items]

    @property
    def cards(self) -> list[Card]:
        return [Card.read(fields) for fields in directives(self.parts, "uiExtensionCard", dict)]

    @property
    def files(self) -> list[File]:
        return [file for part in self.parts if (file := part.file)]

    @property
    def opening(self) -> dict[str, Any] | None:
        """`openingTexts`, with the keys `openingText` and `openingQuestions`."""
        return self._latest("openingTexts")

    @property
    def ui_session(self) -> dict[str, Any] | None:
        return self._latest("uiSession")

    def _latest(self, key: str) -> dict[str, Any] | None:
        return next(reversed(directives(self.parts, key, dict)), None)

    def timings(self) -> dict[str, list[float]]:
        """The samples of each metric that applies."""
        samples = {
            metric: self.chunk_gaps_ms if metric == "chunk_gap" else [getattr(self, f"{metric}_ms")]
            for metric in METRICS
        }
        return {metric: list(values) for metric, values in samples.items() if values and values[0] is not None}

    def remember(self, moment: Frame | Moment) -> None:
        moments = self._moments
        # A frame is described only if a finding needs it, unless it is too large to hold on to.
        moments.append(_describe(moment) if type(moment) is Frame and len(moment.raw) > _SMALL else moment)
        if len(moments) > _TRIM_AT:
            self._trim()

    def _trim(self) -> None:
        self._skipped += len(self._moments[_HEAD:-_TAIL])
        del self._moments[_HEAD:-_TAIL]

    def timeline(self) -> list[Moment]:
        """The request and its first and latest frames."""
        self._trim()
        moments = [_describe(moment) for moment in self._moments]
        if self._skipped:
            moments.insert(_HEAD, Moment(None, f"   ... {self._skipped:,} more"))
        if not self.request.raw and not self.request.malformed:  # pasted replies, without their request
            return moments
        timed = not moments or any(moment.ms is not None for moment in moments)
        name = excerpt(self.request.method or self.request.raw, 60) or "an empty string"
        return [Moment(0.0 if timed else None, f"-> {name}"), *moments]
