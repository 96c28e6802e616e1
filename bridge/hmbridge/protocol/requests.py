"""Reading what was handed to the agent, which in a negative test can be any string."""

from typing import Any

import msgspec

from hmbridge.protocol import jsontext
from hmbridge.protocol.dialects import DIALECTS, TASKS_SEND, XIAOYI, Dialect, Op
from hmbridge.protocol.frames import RequestId, request_id
from hmbridge.protocol.jsontext import object_at, string_at

_OPS = {dialect: {method: op for op, method in dialect.methods.items()} for dialect in DIALECTS.values()}
_CONTENT_TYPES = {"text": str, "data": dict, "url": str, "raw": str}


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


def read_request(raw: str, preferred: Dialect | None = None) -> Request:
    return request_from(raw, jsontext.parse(raw), preferred)


def request_from(raw: str, value: Any, preferred: Dialect | None = None) -> Request:
    if not isinstance(value, dict):
        return Request(raw, malformed=True)
    method, params = string_at(value, "method"), object_at(value, "params")
    dialect = _dialect_of(method, params, preferred)
    request = Request(raw, _OPS[dialect].get(method), request_id(value.get("id")), method, dialect)
    if dialect is TASKS_SEND:
        _read_tasks_send(request, params)
    else:
        request.malformed = not method or value.get("jsonrpc") != "2.0" or not isinstance(request.id, str)
        if request.op in (Op.GET, Op.CANCEL):
            request.task_id = string_at(params, "id")
            request.malformed |= not request.task_id
            request.wants_no_history = params.get("historyLength") == 0
        elif request.op:
            _read_message(request, params)
    return request


def _dialect_of(method: str, params: dict[str, Any], preferred: Dialect | None) -> Dialect:
    if preferred and method in _OPS[preferred]:
        return preferred
    if method == "tasks/cancel" and "id" not in params:
        return TASKS_SEND
    for dialect, ops in _OPS.items():
        if method in ops:
            return dialect
    return preferred or XIAOYI


def _read_tasks_send(request: Request, params: dict[str, Any]) -> None:
    task = object_at(params, "task")
    request.prompt = string_at(task, "query")
    request.task_id = string_at(task, "taskId") or string_at(params, "taskId")
    request.context_id = string_at(task, "contextId") or string_at(params, "contextId")
    request.malformed = request.op is Op.STREAM and not isinstance(task.get("query"), str)


def _read_message(request: Request, params: dict[str, Any]) -> None:
    message, configuration = object_at(params, "message"), object_at(params, "configuration")
    request.task_id, request.context_id = string_at(message, "taskId"), string_at(message, "contextId")
    request.return_immediately = configuration.get("returnImmediately") is True
    request.wants_no_history = configuration.get("historyLength") == 0
    parts = message.get("parts")
    if not isinstance(parts, list) or not _is_user_message(message) or not all(map(_is_part, parts)):
        request.malformed = True
        return
    request.prompt = "".join([string_at(part, "text") for part in parts])
    request.ui_session = any("uiSession" in object_at(part, "data") for part in parts)
    no_agent = not string_at(params.get("metadata"), "agentId")
    request.unusual = no_agent or (not parts and request.op is not Op.OPENING)


def _is_user_message(message: dict[str, Any]) -> bool:
    return (
        message.get("role") == "ROLE_USER"
        and bool(string_at(message, "messageId"))
        and isinstance(message.get("taskId", ""), str)
        and isinstance(message.get("contextId", ""), str)
    )


def _is_part(part: Any) -> bool:
    return isinstance(part, dict) and any(isinstance(part.get(key), kind) for key, kind in _CONTENT_TYPES.items())
