"""The ways of asking. Each dialect is a table of method names over one of two request shapes."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import msgspec

from hmbridge.errors import UsageError
from hmbridge.protocol.catalogue import RULES
from hmbridge.protocol.findings import Finding
from hmbridge.protocol.parts import Part, text_of


class Op(Enum):
    STREAM = "stream"
    SEND = "send"
    GET = "get"
    CANCEL = "cancel"
    SUGGEST = "suggest"
    OPENING = "opening"
    CLEAR = "clear"


STREAM, SEND, GET, CANCEL, SUGGEST, OPENING, CLEAR = Op  # quicker to reach, as in `frames`
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def _fresh_id() -> str:
    return os.urandom(16).hex()


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    methods: Mapping[Op, str]

    def supports(self, op: Op) -> bool:
        return op in self.methods

    def request(
        self,
        op: Op,
        agent_id: str,
        *,
        parts: Sequence[Part] = (),
        task_id: str | None = None,
        context_id: str | None = None,
    ) -> str:
        if not self.supports(op):
            raise UsageError(f'The dialect "{self.name}" has no {op.value} request. Use the dialect "xiaoyi".')
        params = self._params(op, parts, task_id, context_id)
        params["metadata"] = {"traceId": _fresh_id(), "agentId": agent_id, "appVersion": "1.0.0"}
        return _encode({"jsonrpc": "2.0", "id": _fresh_id(), "method": self.methods[op], "params": params})

    def _params(self, op: Op, parts: Sequence[Part], task_id: str | None, context_id: str | None) -> dict[str, Any]:
        if op in (Op.GET, Op.CANCEL):
            return {"id": task_id}
        message = {"messageId": _fresh_id(), "role": "ROLE_USER", "parts": msgspec.to_builtins(list(parts))}
        return {"message": message | _present(taskId=task_id, contextId=context_id)}


class _TasksSend(Dialect):
    """Replies carry no request id here, so the client names the task."""

    def _params(self, op: Op, parts: Sequence[Part], task_id: str | None, context_id: str | None) -> dict[str, Any]:
        # Agents in this dialect look for the ids either in `params` or in `params.task`.
        ids = _present(taskId=task_id or (_fresh_id() if op is Op.STREAM else None), contextId=context_id)
        return {**ids, "task": ids | {"query": text_of(parts)} if op is Op.STREAM else ids}


def _present(**values: str | None) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


XIAOYI = Dialect(
    "xiaoyi",
    {
        Op.STREAM: "SendStreamingMessage",
        Op.SEND: "SendMessage",
        Op.GET: "GetTask",
        Op.CANCEL: "CancelTask",
        Op.SUGGEST: "PerceptionSuggest",
        Op.OPENING: "GetOpening",
    },
)
TASKS_SEND = _TasksSend("tasks-send", {Op.STREAM: "tasks/send", Op.CANCEL: "tasks/cancel", Op.CLEAR: "context/clear"})
DIALECTS = {
    dialect.name: dialect
    for dialect in (
        XIAOYI,
        Dialect(
            "message-stream", {Op.STREAM: "message/stream", Op.CANCEL: "tasks/cancel", Op.SUGGEST: "perception/suggest"}
        ),
        Dialect("MessageStream", {Op.STREAM: "MessageStream", Op.CANCEL: "TasksCancel", Op.OPENING: "GetOpening"}),
        TASKS_SEND,
    )
}


def wrong_dialect(agent: str, answers: Dialect | None) -> Finding:
    """For an agent that does not answer what phones send."""
    if answers is None:
        return RULES["wrong-dialect"].finding("The agent answers none of the known dialects.", agent=agent)
    seen = f'The agent answers only `{answers.methods[Op.STREAM]}`; `dialect = "{answers.name}"` tests it as it is.'
    if answers is TASKS_SEND:
        seen += " Its replies must change too, to `result.task`, `result.artifactUpdate` and `result.statusUpdate`."
    return RULES["wrong-dialect"].finding(seen, agent=agent)


def other_dialect(agent: str, dialect: Dialect) -> Finding:
    """For an agent that is tested in another dialect on purpose."""
    return RULES["other-dialect"].finding(f'This conversation is in the dialect "{dialect.name}".', agent=agent)
