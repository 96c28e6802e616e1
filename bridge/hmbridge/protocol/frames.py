"""One string from the agent, in the one model that every dialect is translated onto."""

from collections.abc import Sequence
from enum import Enum
from typing import Any

import msgspec

from hmbridge.protocol.parts import Part
from hmbridge.protocol.states import TaskState
from hmbridge.protocol.wire import Chunk, RpcError
from hmbridge.text import excerpt


class Shape(Enum):
    TASK = "task"
    STATUS = "status"
    ARTIFACT = "artifact"
    MESSAGE = "message"
    ERROR = "error"
    UNREADABLE = "unreadable"


class Envelope(Enum):
    A2A = "A2A 1.0"
    BARE_TASK = "a bare Task"  # how CancelTask and GetTask answer
    ARTICLE = "tasks-send"
    CLOUD = "the cloud dialect, or A2A 0.3"


# A member takes twice as long to look up on its enum, and every frame needs several.
TASK, STATUS, ARTIFACT, MESSAGE, ERROR, UNREADABLE = Shape
A2A, BARE_TASK, ARTICLE, CLOUD = Envelope

Fault = tuple[str, str]  # a rule's id, and what was seen
RequestId = str | int | float | None


class Frame(msgspec.Struct, gc=False):
    raw: str
    shape: Shape
    id: RequestId = None
    task_id: str = ""
    context_id: str = ""
    chunks: Sequence[Chunk] = ()
    append: bool = False
    last_chunk: bool = False
    state: TaskState | None = None
    parts: Sequence[Part] = ()  # of its message
    timestamp: str = ""
    error: RpcError | None = None
    envelope: Envelope = A2A
    method: str = ""  # tasks-send names the method in its replies
    has_history: bool = False
    faults: Sequence[Fault] = ()  # what is wrong with the frame on its own
    ms: float | None = None  # since the request

    @property
    def label(self) -> str:
        if self.error:
            return f"error {self.error.code}"
        if self.shape is UNREADABLE:
            return excerpt(self.raw, 60) or "an empty string"
        words = [self.shape.value]
        if self.shape is ARTIFACT:
            words += [f'"{excerpt(chunk.artifact_id, 40)}"' for chunk in self.chunks]
            words += ["append"] * (self.append and self.envelope is A2A) + ["lastChunk"] * self.last_chunk
        if self.state:
            words.append(self.state.name)
        return " ".join(words)


def request_id(value: Any) -> RequestId:
    return value if type(value) in (str, int, float) else None
