"""Finding out, once, why an agent does not answer what phones send."""

from msgspec.structs import replace

from hmbridge.app.agents import AgentSpec
from hmbridge.conversation import raise_failures
from hmbridge.protocol import DIALECTS, Dialect, Exchange, Finding, Op, Part, other_dialect, wrong_dialect
from hmbridge.session import Session

_NOT_UNDERSTOOD = frozenset({"silence", "method-not-found", "request-refused", "not-json", "unknown-envelope"})
# An agent that has ignored this many different prompts, and answered none, is taken to answer nothing.
_HOPELESS = 3


class Reach:
    def __init__(self, session: Session, agent: AgentSpec) -> None:
        self._session = session
        self._agent = agent
        self._understood = False
        self._warned = False
        self._speaks_another: Finding | None = None
        self._ignored: dict[str, Finding] = {}

    def check(self, prompt: str) -> None:
        """Fail at once where waiting for a time-out would only tell us what we know."""
        __tracebackhide__ = True
        session = self._session
        if not self._warned and session.dialect is not DIALECTS["xiaoyi"]:
            self._warned = True
            session.judge.report(other_dialect(self._agent.id, session.dialect))
        if self._understood:
            return
        known = self._speaks_another or self._ignored.get(prompt)
        if known is None and len(self._ignored) >= _HOPELESS:
            known = next(iter(self._ignored.values()))
        if known is not None:
            raise_failures([session.judge.report(replace(known))])

    def consider(self, exchange: Exchange) -> None:
        """Learn from how a turn went."""
        request = exchange.request
        if self._understood or request.op is not Op.STREAM or not request.prompt or request.prompt in self._ignored:
            return
        unheard = next((f for f in exchange.findings if f.rule in _NOT_UNDERSTOOD and f.fails), None)
        if unheard is None:
            self._understood = exchange.state is not None
            return
        if not self._ignored and (answers := self._search(request.prompt)):
            self._speaks_another = self._session.judge.report(wrong_dialect(self._agent.id, answers))
            exchange.findings.append(self._speaks_another)
        self._ignored[request.prompt] = unheard

    def _search(self, prompt: str) -> Dialect | None:
        """Ask the same thing in each other dialect. All of them together get one time-out."""
        session, parts = self._session, [Part.of_text(prompt)]
        others = [dialect for dialect in DIALECTS.values() if dialect is not session.dialect]
        with session.judge.off_the_record(self._agent.id):
            try:
                for dialect in others:
                    call = session.request(self._agent, dialect.request(Op.STREAM, self._agent.id, parts=parts))
                    exchange = call.exchange
                    patience_s = session.config.timeouts.first_frame_s / len(others)
                    session.wait(call, lambda: exchange.answered, first_frame_s=patience_s)  # noqa: B023
                    understood = not any(finding.rule in _NOT_UNDERSTOOD for finding in exchange.findings)
                    if exchange.answered and exchange.error is None and understood:
                        return dialect
            finally:
                session.retire()  # so that no answer to a probe comes later
        return None
