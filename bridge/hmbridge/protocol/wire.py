"""A sound reply, as A2A 1.0 and Huawei define it.

These types are strict, so that one call decodes and validates a sound frame. Whatever they refuse goes to
`inspection`, which walks the same types to say what is wrong.
"""

from typing import Annotated, Any, Literal

import msgspec

from hmbridge.protocol.parts import Part

Id = Annotated[str, msgspec.Meta(min_length=1)]


class _Strict(msgspec.Struct, rename="camel", forbid_unknown_fields=True, gc=False, kw_only=True):
    metadata: Any = None


class Message(_Strict):
    message_id: Id
    parts: list[Part]
    role: str = ""
    context_id: str = ""
    task_id: str = ""
    extensions: list[str] | None = None
    reference_task_ids: list[str] | None = None


class Status(_Strict):
    state: Id
    message: Message | None = None
    timestamp: str = ""


class Chunk(_Strict):
    """An artifact, or a piece of one."""

    artifact_id: Id
    parts: list[Part]
    name: str = ""
    description: str = ""
    extensions: list[str] | None = None


class Task(_Strict):
    id: Id
    context_id: Id
    status: Status
    artifacts: list[Chunk] | None = None
    history: list[Message] | None = None


class StatusUpdate(_Strict):
    task_id: Id
    context_id: Id
    status: Status
    final: bool | None = None  # left over from A2A 0.3; Xiaoyi ignores it


class ArtifactUpdate(_Strict):
    task_id: Id
    context_id: Id
    artifact: Chunk
    append: bool = False
    last_chunk: bool = False


class Result(_Strict):
    task: Task | None = None
    status_update: StatusUpdate | None = None
    artifact_update: ArtifactUpdate | None = None
    message: Message | None = None


class RpcError(_Strict):
    code: int
    message: str = ""
    data: Any = None

    def __repr__(self) -> str:
        return f"error {self.code} {self.message!r}"


class BareReply(_Strict):
    """The answer to a cancel or a get."""

    jsonrpc: Literal["2.0"]
    id: str
    result: Task


class Reply(_Strict):
    jsonrpc: str = ""
    id: Any = None
    result: Result | None = None
    error: RpcError | None = None
