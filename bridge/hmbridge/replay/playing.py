"""Sending a script's requests, with this build's task and context ids in place of the recorded ones."""

import json
from collections.abc import Mapping
from typing import Any

from hmbridge.calls import Call
from hmbridge.errors import UsageError
from hmbridge.lab.bench import Bench
from hmbridge.protocol import Exchange, jsontext
from hmbridge.replay.script import Script, Step
from hmbridge.text import nearest


class Player:
    def __init__(self, script: Script, bench: Bench) -> None:
        self.calls: dict[Exchange, Call] = {}  # by the recorded exchange; a lab fault leaves those made so far
        self._script = script
        self._session = bench.session
        self._agents = bench.target.agents
        self._tasks: dict[str, dict[str, str]] = {agent: {} for agent in self._agents}
        self._contexts: dict[str, dict[str, str]] = {agent: {} for agent in self._agents}
        for agent, _ in script.requests:
            if agent not in self._agents:
                raise UsageError(f"The recording is of `{agent}`, which this app lacks. {nearest(agent, self._agents)}")

    def play(self) -> None:
        for step in self._script.steps:
            self._catch_up(step)
            agent = self._agents[step.agent]
            if step.exchange is None:
                self._session.disconnect(agent)
            else:
                raw = with_ids(step.exchange.request.raw, self._tasks[agent.id], self._contexts[agent.id])
                self.calls[step.exchange] = self._session.request(agent, raw)
        self._session.finish_open_turns()

    def _catch_up(self, step: Step) -> None:
        """Wait until each earlier turn is as far on as it was, so that a cancel lands where it did."""
        for recorded, frames in step.after.items():
            call = self.calls[recorded]
            self._session.wait(call, lambda: frames is not None and len(call.exchange.frames) >= frames)  # noqa: B023
            if recorded.task_id and call.exchange.task_id:
                self._tasks[call.agent.id][recorded.task_id] = call.exchange.task_id
            if recorded.context_id and call.exchange.context_id:
                self._contexts[call.agent.id][recorded.context_id] = call.exchange.context_id


def with_ids(raw: str, tasks: Mapping[str, str], contexts: Mapping[str, str]) -> str:
    """The request with the ids that it names replaced. One that names no known id keeps every byte."""
    request = jsontext.parse(raw)
    params = jsontext.object_at(request, "params")
    before = json.dumps(params)
    for holder in (params, jsontext.object_at(params, "message"), jsontext.object_at(params, "task")):
        for key, ids in (("id", tasks), ("taskId", tasks), ("referenceTaskIds", tasks), ("contextId", contexts)):
            if key in holder:
                holder[key] = _replaced(holder[key], ids)
    if json.dumps(params) == before:
        return raw
    return jsontext.escape_surrogates(json.dumps(request, ensure_ascii=False, separators=(",", ":")))


def _replaced(value: Any, ids: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_replaced(item, ids) for item in value]
    return ids.get(value, value) if isinstance(value, str) else value
