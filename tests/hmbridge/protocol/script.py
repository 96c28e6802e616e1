"""Conversations written as short lists, and ways to judge them."""

import json

from hmbridge.protocol import AgentProfile, Checker, Event, Kind
from hmbridge.protocol.pasted import PastedChecker

PROFILE = AgentProfile(True, "org.sample.ride", frozenset({("entry", "OrderCard")}))
OMIT = object()


def dump(value):
    return json.dumps(_without_omitted(value), ensure_ascii=False)


def _without_omitted(value):
    if isinstance(value, dict):
        return {key: _without_omitted(item) for key, item in value.items() if item is not OMIT}
    return [_without_omitted(item) for item in value] if isinstance(value, list) else value


def request(method, params, id="r1"):
    return Event(Kind.REQUEST, raw=dump({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))


def say(text="去机场", id="r1", *, task=OMIT, context=OMIT, method="SendStreamingMessage", parts=None, **params):
    parts = [{"text": text}] if parts is None else parts
    message = {"messageId": f"m-{id}", "role": "ROLE_USER", "parts": parts, "taskId": task, "contextId": context}
    return request(method, {"message": message, "metadata": {"agentId": "ride"}, **params}, id)


def cancel(id="r2", task="t1"):
    return request("CancelTask", {"id": task}, id)


def raw(text):
    return Event(Kind.FRAME, raw=text if isinstance(text, str) else dump(text))


def reply(result, id="r1", **more):
    return raw({"jsonrpc": "2.0", "id": id, "result": result, **more})


def error(code, id="r1"):
    return raw({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "no"}})


def message(content, role="ROLE_AGENT"):
    return {"messageId": "a", "role": role, "parts": _parts(content)}


def _parts(content):
    return [{"text": content}] if isinstance(content, str) else content


def _status(state, said=None, role="ROLE_AGENT", **more):
    name = f"TASK_STATE_{state}" if str(state).isupper() else state
    return {"state": name, "message": OMIT if said is None else message(said, role), **more}


def task_body(state, said=None, task="t1", context="c1", **more):
    return {"id": task, "contextId": context, "status": _status(state, said), **more}


def task(state="SUBMITTED", said=None, id="r1", **more):
    return reply({"task": task_body(state, said, **more)}, id)


def bare(state, id="r2", **more):
    return reply(task_body(state, **more), id)


def status(state, said=None, id="r1", *, task="t1", context="c1", **more):
    return reply({"statusUpdate": {"taskId": task, "contextId": context, "status": _status(state, said, **more)}}, id)


def artifact(content="好的", name="a1"):
    return {"artifactId": name, "parts": _parts(content)}


def chunk(content="好的", id="r1", *, name="a1", task="t1", context="c1", append=OMIT, last=OMIT, **more):
    update = {"taskId": task, "contextId": context, "artifact": artifact(content, name)}
    return reply({"artifactUpdate": {**update, "append": append, "lastChunk": last, **more}}, id)


def directive(**data):
    return chunk([{"data": data}], name="directive")


def card(**changes):
    fields = {"cardId": "c", "bundleName": "org.sample.ride", "abilityName": "OrderCard", "payload": '{"no":4}'}
    return directive(uiExtensionCard=fields | changes)


def turn(*middle):
    """A sound turn, with these frames before its end."""
    return [say(), task(), chunk(name="answer"), *middle, status("COMPLETED")]


def answer(id, task_id, context="c1"):
    ids = {"id": id, "task": task_id, "context": context}
    return [task(**ids), chunk(**ids), status("COMPLETED", **ids)]


ASKED = [say(), task(), status("INPUT_REQUIRED", "确认吗？")]
CONFIRM = say("确认", "r2", task="t1", context="c1")
RUNNING = [say(), task(), status("WORKING")]


def article_say(task_id="t1", id="r1"):
    return request("tasks/send", {"task": {"taskId": task_id, "query": "订机票"}}, id)


def article(text="好的", state=OMIT, task_id="t1", name="a1", parts=None):
    result = {"contextId": "c1", "taskId": task_id, "artifactId": name, "state": state}
    return raw({"method": "tasks/send", "result": {**result, "parts": parts or [{"type": "text", "text": text}]}})


def article_status(state, task_id="t1"):
    return raw({"method": "tasks/statusUpdate", "params": {"taskId": task_id, "state": state, "progress": 0.5}})


def timeout(seq=1):
    return Event(Kind.TIMEOUT, raw="10", seq=seq)


def events(script):
    """Numbered and 1 ms apart. A number in the script is a pause of that many ms."""
    seq = ms = 0
    for step in script:
        if not isinstance(step, Event):
            ms += step - 1
        elif step.kind is Kind.TIMEOUT:
            yield Event(step.kind, "ride", step.raw, step.seq)
        else:
            seq, ms = seq + 1, ms + 1
            yield Event(step.kind, "ride", step.raw, seq, int(ms * 1e6), watched=step.watched)


class Judged:
    def __init__(self, script, **options):
        self.findings = []
        self.checker = Checker(self.findings.append, **{"agent": "ride", "profile": PROFILE, **options})
        fed = [self.checker.feed(event) for event in events(script)]
        self.exchanges = list(dict.fromkeys(filter(None, fed)))
        self.all_ended = all(exchange.ended for exchange in self.exchanges)
        self.checker.finish()
        self.verdicts = verdicts(self.findings)


def verdicts(findings):
    return sorted(f"{finding.severity} {finding.rule}" for finding in findings)


def paste(lines):
    findings = []
    checker = PastedChecker(findings.append)
    for number, line in enumerate(lines, 1):
        checker.feed_line(getattr(line, "raw", line), number)
    checker.finish()
    return findings
