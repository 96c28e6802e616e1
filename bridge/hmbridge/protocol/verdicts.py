"""Turning a broken rule into a finding: its severity here, its timeline, its waiver, and its count."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from hmbridge.protocol.catalogue import RULES
from hmbridge.protocol.findings import Finding
from hmbridge.protocol.limits import MAX_REPEATS
from hmbridge.protocol.turns import Turn

_MAX_PROMPT = 200


class Verdicts:
    def __init__(self, report: Callable[[Finding], None], agent: str, waivers: Mapping[str, str]) -> None:
        self.agent = agent
        self.test = ""
        self.line: int | None = None
        self._report = report
        self._waivers = waivers
        self._listed: dict[tuple[str, str, str], list[Finding]] = {}

    def flag(self, turn: Turn | None, rule: str, seen: str = "", *, soft: bool = False) -> None:
        """`soft` makes an error a warning, as does a request that Xiaoyi never sends."""
        finding = RULES[rule].finding(seen, agent=self.agent)
        excuse = turn and (turn.odd.request if turn.odd else turn.excuse)
        if excuse and finding.severity == "error":
            finding.message += f" This is only a warning, because Xiaoyi is not known to send {excuse}."
            soft = True
        if soft:
            finding.severity = "warning"
        finding.test = turn.exchange.test if turn else self.test
        finding.line = self.line
        if turn is None or self._attach(turn, finding):
            self.publish(finding)

    def recall(self, recorded: str) -> None:
        """Report a finding that the live run wrote into its recording."""
        rule, _, message = recorded.partition(" ")
        if rule in RULES:
            finding = RULES[rule].finding(agent=self.agent)
            self.publish(replace(finding, message=message or finding.message, test=self.test, line=self.line))

    def publish(self, finding: Finding) -> None:
        finding.waived = self._waivers.get(finding.rule, "")
        listed = self._listed.setdefault((finding.rule, finding.severity, finding.test), [])
        if len(listed) < MAX_REPEATS:
            listed.append(finding)
            self._report(finding)
        else:
            listed[-1].count += 1

    def _attach(self, turn: Turn, finding: Finding) -> bool:
        """False if the turn already has one of this kind, which then counts it."""
        exchange = turn.exchange
        for earlier in exchange.findings:
            if (earlier.rule, earlier.severity) == (finding.rule, finding.severity):
                earlier.count += 1
                listed = self._listed[finding.rule, finding.severity, finding.test]
                if not any(earlier is each for each in listed):
                    listed[-1].count += 1
                return False
        finding.prompt = turn.request.prompt[:_MAX_PROMPT]
        finding.timeline = exchange.timeline()
        if finding.timeline:
            finding.timeline[-1] = replace(finding.timeline[-1], here=True)
        exchange.findings.append(finding)
        return True
