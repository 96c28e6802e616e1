"""Frames that answer no request, and telling a greeting that crossed the first request from an answer to it."""

from typing import NamedTuple

from hmbridge.protocol.dialects import TASKS_SEND
from hmbridge.protocol.frames import Frame
from hmbridge.protocol.ledger import Ledger
from hmbridge.protocol.limits import MAX_GREETING_FRAMES, MAX_UNASKED, REMEMBERED_UNASKED
from hmbridge.protocol.verdicts import Verdicts
from hmbridge.text import excerpt


class Held(NamedTuple):
    frame: Frame
    phone_ns: int | None
    line: int | None


class Unasked:
    def __init__(self, ledger: Ledger, verdicts: Verdicts) -> None:
        self.frames: list[Frame] = []
        self.may_greet = False  # nothing has been answered on this connection yet
        self._held: list[Held] = []
        self._ledger = ledger
        self._verdicts = verdicts
        self._count = 0
        self._counted_in = ""

    def connected(self) -> None:
        self.may_greet, self._count = True, 0

    def take(self, frame: Frame) -> None:
        self.frames.append(frame)
        del self.frames[:-REMEMBERED_UNASKED]
        self.count_stray()
        self._verdicts.flag(None, "unasked-frame", f"The agent sent `{excerpt(frame.raw, 200)}`.")
        self._count = self._count + 1 if self._counted_in == self._verdicts.test else 1
        self._counted_in = self._verdicts.test
        if self._count == MAX_UNASKED + 1:
            self._verdicts.flag(None, "flood", f"Over {MAX_UNASKED} frames answered no request.")

    def count_stray(self) -> None:
        if self._ledger.unanswered:
            next(reversed(self._ledger.unanswered)).strays += 1

    def hold(self, frame: Frame, phone_ns: int | None) -> bool:
        """Put off judging a frame that is a greeting if a proper answer follows, and a bad answer if none does."""
        if frame.id in self._ledger.by_id:
            for held in self.release():
                self.take(held.frame)
            self.may_greet = False
            return False
        turn = next(iter(self._ledger.unanswered), None)
        if turn is None or turn.request.malformed or turn.request.op is None or turn.request.dialect is TASKS_SEND:
            return False
        if len(self._held) == MAX_GREETING_FRAMES:
            return False
        self._held.append(Held(frame, phone_ns, self._verdicts.line))
        return True

    def release(self) -> list[Held]:
        held, self._held = self._held, []
        self.may_greet &= not held
        return held
