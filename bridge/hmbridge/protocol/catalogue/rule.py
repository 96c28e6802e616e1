"""What the catalogue says about a rule."""

from typing import NamedTuple

from hmbridge.protocol.findings import Finding, Severity

# Sources that several rules share.
CLIENT = "the client of openJiuwen's A2A C++ SDK, the closest public model of Xiaoyi"
HUAWEI = "Huawei's on-device A2A protocol V0.6, as others summarise it"
ONE_REPORT = "one team's report from a real phone"
OURS = "hmbridge's own limit"


class Rule(NamedTuple):
    id: str
    severity: Severity
    source: str
    symptom: str
    fix: str

    def finding(self, seen: str = "", *, agent: str = "") -> Finding:
        gap = "" if not seen or seen.endswith("\n") else " "
        return Finding(
            rule=self.id, severity=self.severity, message=f"{seen}{gap}{self.symptom} {self.fix}", agent=agent
        )
