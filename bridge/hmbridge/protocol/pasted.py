"""Frames one a line, as people paste them from a log: behind prefixes, among other lines, cut short, or one-sided."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeGuard

from hmbridge.protocol import jsontext
from hmbridge.protocol.checker import Checker
from hmbridge.protocol.dialects import DIALECTS, GET, STREAM, TASKS_SEND, XIAOYI
from hmbridge.protocol.exchange import Exchange
from hmbridge.protocol.expectations import MALFORMED, UNSEEN_TASK
from hmbridge.protocol.findings import Finding, Moment
from hmbridge.protocol.frames import ARTICLE, BARE_TASK, TASK, UNREADABLE, Frame, RequestId
from hmbridge.protocol.limits import MAX_FRAME_BYTES
from hmbridge.protocol.reading import read_frame, read_sound_frame
from hmbridge.protocol.requests import Request, read_request, read_sound_request
from hmbridge.protocol.turns import GIVEN_UP, Task, Turn

_OBJECT_START = re.compile(r'\{\s*\\?"')
_MISSES = 8  # objects in one line that are not frames, before we give up on it
_FRAME_HINT = re.compile(r'"jsonrpc"|"result"\s*:\s*\{\s*"(task|statusUpdate|artifactUpdate)"|"method"\s*:\s*"tasks/')
_LOST_LINES = re.compile("LOGLIMIT|Slow reader missed log lines")
_METHODS = {method for dialect in DIALECTS.values() for method in dialect.methods.values()} | {"tasks/statusUpdate"}
_SIDE = re.compile(r'"(params|result|error)"\s*:')
_EVENTS = frozenset({"task", "statusUpdate", "artifactUpdate"})
_SHORTEST_CUT = 1_000  # bytes; no log cuts a line sooner


class PastedChecker(Checker):
    """A checker that is fed lines. `frames` counts the requests and replies that it found whole."""

    def __init__(self, report: Callable[[Finding], None], *, waivers: Mapping[str, str] | None = None) -> None:
        super().__init__(report, waivers=waivers, keep=False)
        self.frames = 0
        self.cut_lines = 0
        self._cut_request: RequestId = None
        self._lost_line = 0  # the latest line where hilog cut a reply short or dropped something

    def feed_line(self, text: str, line: int) -> None:
        self._verdicts.line = line
        start = text.find("{")
        if start < 0:
            self._pass_over(text, "")
            return
        raw = text[start:]
        if '"method"' not in raw and (frame := read_sound_frame(raw)):
            self._take_reply(frame)
        elif request := read_sound_request(raw):
            self._take_request(request)
        else:
            self._search(text.strip())

    def finish(self) -> None:
        # JSON that we took for the app's own logging was the reply after all, if no other came.
        for turn in list(self._ledger.unanswered):
            if turn.next_json and not turn.gaps:
                self._verdicts.line, raw = turn.next_json
                self._take(turn, read_frame(raw))
        super().finish()

    def _search(self, text: str) -> None:
        """For frames with text on both sides, several to a line, quoted as a string, or damaged."""
        logged = not text.startswith(("{", "["))
        if (match := _OBJECT_START.search(text)) and match[0].endswith('\\"'):
            text, logged = _unquote(text[match.start() :]), True
        parsable = not jsontext.too_deep(text)
        other, position, misses = "", 0, 0
        while misses < _MISSES and (match := _OBJECT_START.search(text, position)):
            start = match.start()
            value, position = _object_at(text, start) if parsable else (None, start + 1)
            if _is_protocol(value):
                self._take_object(text[start:position], value)
                continue
            misses += 1
            if value is not None:
                other = other or text[start:position]
            elif _FRAME_HINT.search(text, start):
                self._take_damaged(text[start:], logged=logged)
                return
        self._pass_over(text, other)

    def _pass_over(self, text: str, other_json: str) -> None:
        waiting = next(reversed(self._ledger.unanswered), None)
        if waiting and other_json and not waiting.next_json and len(other_json) < _SHORTEST_CUT:
            waiting.next_json = self._verdicts.line, other_json
        if _LOST_LINES.search(text):
            self._lost_line = self._verdicts.line or 0
            for turn in self._ledger.open:
                if not turn.gaps:
                    self._note_gap(turn, "hilog dropped lines here.")

    def _take_object(self, raw: str, value: dict[str, Any]) -> None:
        raw.encode()  # bytes that were not UTF-8 are tolerated only where hilog cut through a character
        asks = "result" not in value and "error" not in value and ("method" in value or "params" in value)
        if asks and value.get("method") != "tasks/statusUpdate":
            self._take_request(read_request(raw))
        else:
            self._take_reply(read_frame(raw))

    def _take_damaged(self, raw: str, *, logged: bool) -> None:
        size = jsontext.utf8_size(raw)
        side = _SIDE.search(raw)  # the first one, since an app's data can have such keys too
        asks = side is not None and side[1] == "params" and '"tasks/statusUpdate"' not in raw
        too_much = size > MAX_FRAME_BYTES or jsontext.too_deep(raw)
        request_id, task_id = jsontext.salvage_ids(raw)
        if too_much or not jsontext.breaks_off(raw) or not (logged or size >= _SHORTEST_CUT):
            if asks:
                self._take_request(Request(raw, id=request_id, malformed=True))
            else:
                self._take_reply(read_frame(raw))
            return
        self.cut_lines += 1
        if asks:
            self._cut_request = request_id
        else:
            self._lost_line = self._verdicts.line or 0
        turn = None if asks else self._ledger.route(Frame(raw, UNREADABLE, request_id, task_id))
        self._note_gap(turn, f"The frame breaks off after {size:,} bytes.")

    def _note_gap(self, turn: Turn | None, seen: str) -> None:
        if turn:
            turn.gaps = True
            turn.exchange.remember(Moment(None, "<- (not in the log)"))
        self._flag(turn, "line-cut", seen)

    def _lost_since(self, turn: Turn | None) -> bool:
        """Whether the log may lack something of this turn, or something that came after it."""
        return self._lost_line > 0 and (turn is None or turn.gaps or self._lost_line > (turn.line or 0))

    def _take_request(self, request: Request) -> None:
        self.frames += 1
        if self._ledger.unanswered and self._logged_twice(request):
            return
        if request.unusual and request.prompt:
            request.unusual = False  # a missing agent id is the paste's doing
        if self._lost_line and request.op is STREAM and not request.ui_session:
            self._bridge_gap(self._ledger.tasks.get(request.task_id))
        self._begin(Turn(Exchange(request), request, None, self._verdicts.line, pasted=True))

    def _logged_twice(self, request: Request) -> bool:
        earlier = self._ledger.by_id.get(request.id)
        if earlier is None or earlier not in self._ledger.unanswered or request.malformed:
            return False
        return bool(jsontext.parse(earlier.request.raw) == jsontext.parse(request.raw))

    def _bridge_gap(self, task: Task | None) -> None:
        """A task gets a new stream. If the log may lack how its last one ended, it takes any state."""
        if task and self._lost_since(task.last_stream) and not (task.state and task.state.terminal):
            for stream in list(task.streams):
                self._ledger.end(stream, GIVEN_UP)
            task.state = None

    def _take_reply(self, frame: Frame) -> None:
        self.frames += 1
        turn = self._ledger.route(frame)
        if turn is None or ((turn.ending or frame.id != turn.request.id) and self._answers_unseen_request(turn, frame)):
            turn = self._imply_request(frame, after_loss=self._lost_since(turn or self._ledger.latest))
        elif turn.odd is MALFORMED and turn.request.prompt and frame.error is None and not turn.exchange.answered:
            self._take_as_meant(turn)
        self._take(turn, frame)

    def _take_as_meant(self, turn: Turn) -> None:
        """A request typed by hand, which the agent took like any other."""
        turn.odd = None
        if turn.request.task_id and turn.task is None:
            turn.odd = UNSEEN_TASK
            self._relate(turn, None)

    def _answers_unseen_request(self, turn: Turn, frame: Frame) -> bool:
        """Whether the frame, which would otherwise go to this turn, opens one whose request was not pasted."""
        state = turn.exchange.state
        waits = turn.ending is not None and state is not None and state.suspended
        if frame.id is None or frame.id == turn.request.id:
            new_task = turn.ending is not None and frame.task_id not in ("", turn.exchange.task_id)
            return turn.implied and (new_task or (waits and frame.envelope is ARTICLE))
        if frame.id in self._ledger.by_id:
            return False
        if frame.id == self._cut_request or self._lost_since(turn):
            return True
        if frame.envelope is BARE_TASK:
            return turn.exchange.answered
        if not turn.implied:
            return waits and frame.shape is TASK
        return waits or not frame.task_id or (frame.shape is TASK and turn.ending is None)

    def _imply_request(self, frame: Frame, *, after_loss: bool) -> Turn:
        task = self._ledger.tasks.get(frame.task_id)
        if frame.envelope is not BARE_TASK:
            self._bridge_gap(task)
        # A suspended task may be the whole answer, or the stored task that opens a resumed stream.
        maybe_stored = frame.shape is TASK and frame.state is not None and frame.state.suspended
        request = Request(
            "",
            GET if frame.envelope is BARE_TASK else STREAM,
            frame.id,
            dialect=TASKS_SEND if frame.envelope is ARTICLE and frame.method else XIAOYI,
            task_id=frame.task_id if task or maybe_stored else "",
        )
        turn = Turn(Exchange(request), request, None, self._verdicts.line, pasted=True, implied=True)
        began_unseen = after_loss and frame.shape is not TASK and frame.id != self._cut_request
        turn.gaps = began_unseen or (maybe_stored and task is None)
        self._begin(turn)
        return turn


def _is_protocol(value: Any) -> TypeGuard[dict[str, Any]]:
    """Apps log other JSON too: a message that they took out of a request, or what their own server answered."""
    if not isinstance(value, dict):
        return False
    result = jsontext.object_at(value, "result")
    flat = result or value  # as tasks-send has it
    return (
        "jsonrpc" in value
        or "msgDetail" in value
        or jsontext.string_at(value, "method") in _METHODS
        or not _EVENTS.isdisjoint(result)
        or ("taskId" in result and "contextId" in result)
        or ("taskId" in flat and ("parts" in flat or "partId" in flat) and "messageId" not in flat)
    )


def _object_at(text: str, start: int) -> tuple[Any, int]:
    """The value that starts here, or None, and where to look next."""
    try:
        return jsontext.DECODER.raw_decode(text, start)
    except ValueError, RecursionError:
        return None, start + 1


def _unquote(text: str) -> str:
    """The inside of a string, for a frame that went through JSON.stringify once more on its way to the log."""
    try:
        return str(jsontext.DECODER.raw_decode(f'"{text}"')[0])
    except json.JSONDecodeError:
        return text.replace('\\"', '"')
