"""Replies in other envelopes, translated onto the one model so that their content is shown and their turn ends."""

import json
from typing import Any

from hmbridge.protocol.frames import ARTICLE, ARTIFACT, CLOUD, STATUS, TASK, Frame, request_id
from hmbridge.protocol.jsontext import object_at, string_at
from hmbridge.protocol.parts import Part
from hmbridge.protocol.states import TaskState, guess_state
from hmbridge.protocol.wire import Chunk
from hmbridge.text import excerpt

_CLOUD_KINDS = {"task": TASK, "status-update": STATUS, "artifact-update": ARTIFACT, "message": STATUS}
_ARTICLE_KEYS = frozenset({"parts", "state", "artifactId", "partId"})


def from_cloud(raw: str, reply: dict[str, Any]) -> Frame | None:
    """Results tagged with `kind`, as Xiaoyi's cloud protocol and A2A 0.3 have them."""
    result = object_at(reply, "result")
    shape = _CLOUD_KINDS.get(string_at(result, "kind"))
    if shape is None or not {"task", "statusUpdate", "artifactUpdate"}.isdisjoint(result):
        return None
    status, artifact = object_at(result, "status"), object_at(result, "artifact")
    state = guess_state(string_at(status, "state"))
    if state is None and (result.get("final") is True or result["kind"] == "message"):
        state = TaskState.COMPLETED
    return Frame(
        raw,
        shape,
        request_id(reply.get("id")),
        string_at(result, "taskId") or string_at(result, "id"),
        string_at(result, "contextId"),
        [Chunk(string_at(artifact, "artifactId"), _parts(artifact))] if artifact else (),
        append=True,
        state=state,
        parts=_parts(object_at(status, "message") or result),
        envelope=CLOUD,
    )


def from_article(raw: str, reply: dict[str, Any]) -> Frame | None:
    """The `tasks-send` dialect: flat results, status updates in `params`, and loose parts with a `type`."""
    method = string_at(reply, "method")
    body = object_at(reply, "result") or object_at(reply, "params") or reply
    named = method.startswith(("tasks/", "context/")) and body is not reply
    if not named and ("taskId" not in body or _ARTICLE_KEYS.isdisjoint(body)):
        return None
    spelling, note = string_at(body, "state"), string_at(body, "message")
    parts = [_part(body)] if "type" in body else _parts(body)
    frame = Frame(
        raw,
        ARTIFACT if parts else STATUS,
        request_id(reply.get("id")),
        string_at(body, "taskId"),
        string_at(body, "contextId"),
        [Chunk(string_at(body, "artifactId"), parts)] if parts else (),
        append=True,  # the dialect cannot replace an artifact
        state=guess_state(spelling),
        parts=[Part(text=note)] if note else (),
        envelope=ARTICLE,
        method=method,
    )
    if spelling and frame.state is None and method != "context/clear":
        frame.faults = [("unknown-state", f'The state is "{excerpt(spelling)}".')]
    return frame


def _parts(holder: dict[str, Any]) -> list[Part]:
    parts = holder.get("parts")
    return [_part(part) for part in parts] if isinstance(parts, list) else []


def _part(given: Any) -> Part:
    if not isinstance(given, dict):
        return Part()
    content = next((given[key] for key in ("text", "content", "payload", "data") if key in given), None)
    if given.get("type") in ("card", "uiExtensionCard"):
        payload = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        return Part(data={"uiExtensionCard": {**given, "payload": payload}})
    if "reasoningText" in given:
        return Part(data={"thinking": given["reasoningText"]})
    if isinstance(content, str):
        return Part(text=content)
    return Part(data=content, url=string_at(given, "url") or None)
