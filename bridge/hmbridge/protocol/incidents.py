"""What ends turns other than their own frames: time-outs, crashes, disconnects and the end of a file."""

from collections.abc import Iterable

from hmbridge.protocol.answers import is_required
from hmbridge.protocol.dialects import GET
from hmbridge.protocol.events import Event, Kind
from hmbridge.protocol.findings import Moment
from hmbridge.protocol.ledger import Ledger
from hmbridge.protocol.turns import GIVEN_UP, Turn
from hmbridge.protocol.verdicts import Verdicts
from hmbridge.text import excerpt

_MAX_STACK_CHARS = 4_000
_FATAL = ("crash", "thread-blocked", "disconnected")


class Incidents:
    def __init__(self, ledger: Ledger, verdicts: Verdicts) -> None:
        self._ledger = ledger
        self._verdicts = verdicts
        # How many requests had been made by then. Each excuses what follows it, until the next request.
        self._limited_after: int | None = None
        self._handshake_after: int | None = None
        self._cut_off: Turn | None = None
        self._dead_proxy_seq: int | None = None

    def take(self, event: Event) -> Turn | None:
        turns = list(self._ledger.open)
        match event.kind:
            case Kind.TIMEOUT:
                turns = [turn for turn in turns if turn.exchange.seq == event.seq][-1:]
                for turn in turns:
                    self.give_up(turn, f"within {excerpt(event.raw, 20)} s")
            case Kind.CRASH:
                # sendData threw at work whose user had left, so nobody was waiting for that answer.
                abandoned = self._dead_proxy_seq == event.seq - 1
                if self._limited_after != self._ledger.requests:
                    stack = f"{event.raw[:_MAX_STACK_CHARS].rstrip()}\n"
                    turns = self._blame(turns, event, "crash", stack, soft=abandoned)
                self._drop(turns)
                self._ledger.doubt_everything()
            case Kind.BLOCKED:
                turns = self._blame(turns, event, "thread-blocked", f"Nothing ran for {excerpt(event.raw, 20)} s.")
                self._drop(turns)
            case Kind.OVERFLOW:
                turns = self._blame(turns, event, "flood", f"The relay had to drop {excerpt(event.raw, 20)} frames.")
                self._drop(turns)
            case Kind.LIMIT:
                self._limited_after = self._ledger.requests
                self._drop(turns)
            case Kind.DISCONNECTED:
                turns = [turn for turn in turns if turn.watched == event.watched]
                self._disconnect(turns, event)
            case Kind.AUTH_REQUEST if not event.watched:
                self._handshake_after = self._ledger.requests
                return None
            case Kind.FINDING:
                self._verdicts.recall(event.raw)
                return None
            case Kind.REFUSED:
                return self._refused(turns, event)
            case _:
                return None
        return turns[-1] if turns else None

    def give_up(self, turn: Turn, when: str, *, soft: bool = False) -> None:
        exchange = turn.exchange
        if not turn.gaps:
            exchange.remember(Moment(None, "   nothing more" if exchange.answered else "   nothing"))
            soft = soft or not is_required(turn)
            turn.excuse = turn.excuse or turn.suspect
            if not exchange.answered:
                strays = f" {turn.strays} frame(s) came under other ids meanwhile." if turn.strays else ""
                self._verdicts.flag(turn, "silence", f"No answer came {when}.{strays}", soft=soft)
            else:
                state = f"was still {exchange.state.name}" if exchange.state else "had not moved"
                self._verdicts.flag(turn, "no-ending", f"No ending came {when}, and the task {state}.", soft=soft)
        self._drop([turn])

    def _disconnect(self, turns: list[Turn], event: Event) -> None:
        if turns and event.raw != "host" and not event.watched:
            self._blame(turns, event, "disconnected", "")
        self._cut_off = turns[-1] if turns else self._ledger.latest
        self._ledger.abandoned = turns[-1] if turns else None
        self._drop(turns)
        self._ledger.doubt_everything()

    def _refused(self, turns: list[Turn], event: Event) -> Turn | None:
        reason, _, size = event.raw.partition(" ")
        if reason == "too-large":
            self._blame(turns[-1:], event, "frame-too-large", f"sendData refused {excerpt(size, 20)} bytes.")
            return turns[-1] if turns else None
        self._dead_proxy_seq = event.seq
        self._blame([self._cut_off] if self._cut_off else turns[-1:], event, "dead-proxy", "")
        return self._cut_off

    def _blame(self, turns: list[Turn], event: Event, rule: str, seen: str, *, soft: bool = False) -> list[Turn]:
        """Lay it to these turns, or with none to the latest. One odd request among them excuses it for all."""
        # Nobody knows the format of Xiaoyi's handshake, so ours may be one that it never sends.
        handshake = self._handshake_after == self._ledger.requests and rule in _FATAL
        if not turns and self._ledger.latest and not handshake:
            turns = [self._ledger.latest]
        for turn in turns:
            turn.excuse = turn.excuse or turn.suspect
            if turn.start_ns is None and event.phone_ns is not None:  # it fell over on connecting, before the request
                turn.odd, turn.excuse = None, ""
        excused = soft or handshake or any(turn.odd or turn.excuse for turn in turns)
        if not turns:
            self._verdicts.flag(None, rule, seen, soft=excused)
        for turn in turns:
            turn.exchange.remember(Moment(turn.ms_at(event.phone_ns), f"!! {event.kind.value}"))
            self._verdicts.flag(turn, rule, seen, soft=excused)
        return turns

    def _drop(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            if turn.ending is not None:
                continue
            if turn.task and turn.request.op is not GET:
                turn.task.doubtful = True
            self._ledger.end(turn, GIVEN_UP)
