"""Finding out, once, why an agent does not answer what phones send, and not waiting again for what never comes."""

from msgspec.structs import replace

from hmbridge.app.agents import AgentSpec
from hmbridge.conversation import raise_failures
from hmbridge.protocol import DIALECTS, Dialect, Exchange, Finding, Op, Part, other_dialect, wrong_dialect
from hmbridge.protocol.expectations import INTERNAL_ERROR, INVALID_PARAMS
from hmbridge.session import Session

_NOT_UNDERSTOOD = frozenset({"silence", "method-not-found", "request-refused", "not-json", "unknown-envelope"})
_STALLS = frozenset({"silence", "no-ending", "thread-blocked", "flood"})
# An agent that has ignored this many different prompts, and answered none, is taken to answer nothing.
_HOPELESS = 3
_NOT_SENT = "\nThat was earlier in the run. It would only happen again, so the request was not sent."


class Reach:
    def __init__(self, session: Session, agent: AgentSpec) -> None:
        self._session = session
        self._agent = agent
        self._understood = False  # it has given some task a state
        self._finishes = False  # and brought one to an end
        self._searched = False
        self._warned = False
        self._speaks_another: Finding | None = None
        self._futile: dict[str, list[Finding]] = {}  # for each prompt, its latest failures in a row

    def check(self, prompt: str) -> None:
        """Fail at once where waiting for a time-out would only tell us what we know."""
        __tracebackhide__ = True
        session = self._session
        if not self._warned and session.dialect is not DIALECTS["xiaoyi"]:
            self._warned = True
            session.judge.report(other_dialect(self._agent.id, session.dialect))
        if known := self._speaks_another:
            raise_failures([session.judge.report(replace(known))])
        elif self._futile and (known := self._foregone(prompt)):
            raise_failures([session.judge.report(replace(known, message=known.message + _NOT_SENT))])

    def consider(self, exchange: Exchange) -> None:
        """Learn from a turn that has ended. Only a conversation's first is the same request each time."""
        request = exchange.request
        if request.op is not Op.STREAM or not request.prompt.strip() or request.context_id or request.task_id:
            return
        self._understood |= exchange.state is not None
        unheard = None if self._understood else _unheard(exchange)
        stumbled = exchange.error is not None and exchange.error.code in (INVALID_PARAMS, INTERNAL_ERROR)
        if (unheard or stumbled) and not (self._searched or self._understood):
            self._searched = True
            if answers := self._search(request.prompt):
                self._speaks_another = self._session.judge.report(wrong_dialect(self._agent.id, answers))
                exchange.findings.append(self._speaks_another)
        if failure := unheard or next((f for f in exchange.findings if f.rule in _STALLS and f.fails), None):
            self._futile.setdefault(request.prompt, []).append(failure)
        else:
            self._finishes |= exchange.state is not None
            self._futile.pop(request.prompt, None)

    def _foregone(self, prompt: str) -> Finding | None:
        if not self._understood and len(self._futile) >= _HOPELESS:
            return next(iter(self._futile.values()))[0]
        failures = self._futile.get(prompt, [])
        # One time-out of an agent that usually works may be chance.
        return failures[-1] if len(failures) >= (2 if self._finishes else 1) else None

    def _search(self, prompt: str) -> Dialect | None:
        """Ask the same thing in each other dialect, in a process that has no earlier answer still to give."""
        session = self._session
        others = [dialect for dialect in DIALECTS.values() if dialect is not session.dialect]
        patience_s = session.config.timeouts.first_frame_s / len(others)
        session.retire()
        with session.judge.off_the_record(self._agent.id):
            try:
                found = next((dialect for dialect in others if self._answers(dialect, prompt, patience_s)), None)
                # Some agents take every method name, and the first failure may have been chance.
                return None if found is None or self._answers(session.dialect, prompt, patience_s) else found
            finally:
                session.retire()  # so that no answer to a probe comes later

    def _answers(self, dialect: Dialect, prompt: str, patience_s: float) -> bool:
        raw = dialect.request(Op.STREAM, self._agent.id, parts=[Part.of_text(prompt)])
        call = self._session.request(self._agent, raw)
        exchange = call.exchange
        self._session.wait(call, lambda: exchange.answered, first_frame_s=patience_s)
        understood = not any(finding.rule in _NOT_UNDERSTOOD for finding in exchange.findings)
        return exchange.answered and exchange.error is None and understood


def _unheard(exchange: Exchange) -> Finding | None:
    """Code written for another dialect's `params` throws on these."""
    return next((f for f in exchange.findings if f.fails and (f.rule in _NOT_UNDERSTOOD or f.rule == "crash")), None)
