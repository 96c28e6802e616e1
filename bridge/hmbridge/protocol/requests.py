"""Reading what was handed to the agent, which in a negative test can be any string."""

from typing import Any, Literal

import msgspec

from hmbridge.protocol import jsontext
from hmbridge.protocol.dialects import CANCEL, DIALECTS, GET, OPENING, STREAM, TASKS_SEND, XIAOYI, Dialect, Op
from hmbridge.protocol.frames import RequestId, request_id
from hmbridge.protocol.jsontext import object_at, string_at
from hmbridge.protocol.wire import Id

_OPS = {dialect: {method: op for op, method in dialect.methods.items()} for dialect in DIALECTS.values()}


class Request(msgspec.Struct, gc=False):
    raw: str
    op: Op | None = None  # None: no dialect has this method
    id: RequestId = None
    method: str = ""
    dialect: Dialect = XIAOYI
    prompt: str = ""
    task_id: str = ""
    context_id: str = ""
    malformed: bool = False
    unusual: bool = False  # well formed, but not as Xiaoyi would write it
    ui_session: bool = False
    return_immediately: bool = False
    wants_no_history: bool = False


class _Wire(msgspec.Struct, rename="camel", gc=False, frozen=True):
    """The types of a well-formed A2A request. Unknown keys are allowed."""


class _Part(_Wire, frozen=True):
    text: str | None = None
    data: dict[str, Any] | None = None
    url: str | None = None
    raw: str | None = None


class _Message(_Wire, frozen=True):
    message_id: Id
    role: Literal["ROLE_USER"]
    parts: list[_Part]
    task_id: str = ""
    context_id: str = ""


class _Options(_Wire, frozen=True):
    agent_id: str = ""
    return_immediately: bool = False
    history_length: int | None = None


class _Params(_Wire, frozen=True):
    message: _Message | None = None
    id: str = ""
    history_length: int | None = None
    metadata: _Options = _Options()
    configuration: _Options = _Options()


class _Call(_Wire, frozen=True):
    jsonrpc: Literal["2.0"]
    id: str
    method: Id
    params: _Params


_decode = msgspec.json.Decoder(_Call).decode


def read_request(raw: str, preferred: Dialect | None = None) -> Request:
    return read_sound_request(raw, preferred) or _read_loosely(raw, preferred)


def read_sound_request(raw: str, preferred: Dialect | None = None) -> Request | None:
    """None unless it is a well-formed A2A request with a known method."""
    try:
        call = None if jsontext.too_deep(raw) else _decode(raw)
    except msgspec.DecodeError, UnicodeError:
        return None
    if call is None:
        return None
    params = call.params
    dialect, op = _look_up(call.method, bool(params.id), preferred)
    if op is None or dialect is TASKS_SEND:
        return None
    request = Request(raw, op, call.id, call.method, dialect)
    if op is GET or op is CANCEL:
        request.task_id, request.wants_no_history = params.id, params.history_length == 0
        return request if params.id else None
    return _add_message(request, params, params.message) if params.message else None


def _add_message(request: Request, params: _Params, message: _Message) -> Request | None:
    texts = []
    for part in message.parts:
        if part.text is not None:
            texts.append(part.text)
        elif part.data is not None:
            request.ui_session |= "uiSession" in part.data
        elif part.url is None and part.raw is None:
            return None
    request.prompt, request.task_id, request.context_id = "".join(texts), message.task_id, message.context_id
    request.return_immediately = params.configuration.return_immediately
    request.wants_no_history = params.configuration.history_length == 0
    request.unusual = not params.metadata.agent_id or (not message.parts and request.op is not OPENING)
    return request


def _read_loosely(raw: str, preferred: Dialect | None) -> Request:
    """A request in tasks-send, one with an unknown method, or what can be made of a malformed one."""
    value = jsontext.parse(raw)
    if not isinstance(value, dict):
        return Request(raw, malformed=True)
    method, params = string_at(value, "method"), object_at(value, "params")
    dialect, op = _look_up(method, "id" in params, preferred)
    request = Request(raw, op, request_id(value.get("id")), method, dialect)
    holder = object_at(params, "task" if dialect is TASKS_SEND else "message")
    request.task_id = string_at(holder, "taskId") or string_at(params, "taskId" if dialect is TASKS_SEND else "id")
    request.context_id = string_at(holder, "contextId") or string_at(params, "contextId")
    if dialect is TASKS_SEND:
        request.prompt = string_at(holder, "query")
        request.malformed = not method or (request.op is STREAM and not isinstance(holder.get("query"), str))
    else:
        parts = holder.get("parts")
        request.prompt = "".join(string_at(part, "text") for part in parts) if isinstance(parts, list) else ""
        request.malformed = request.op is not None or not method or not isinstance(request.id, str)
    return request


def _look_up(method: str, names_task_by_id: bool, preferred: Dialect | None) -> tuple[Dialect, Op | None]:
    dialect = preferred or XIAOYI
    if op := _OPS[dialect].get(method):
        return dialect, op
    if method == "tasks/cancel" and not names_task_by_id:
        return TASKS_SEND, CANCEL
    return next(((other, ops[method]) for other, ops in _OPS.items() if method in ops), (dialect, None))
