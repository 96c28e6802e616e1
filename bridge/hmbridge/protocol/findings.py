"""What a rule found, and how it reads."""

from typing import Literal

import msgspec

from hmbridge.text import excerpt, printable

Severity = Literal["error", "warning"]


class Moment(msgspec.Struct, array_like=True, frozen=True):
    """One line of a turn's timeline."""

    ms: float | None  # since the request, on the phone's clock; None for frames pasted without times
    label: str  # "-> SendStreamingMessage", "<- status COMPLETED"
    here: bool = False

    def __str__(self) -> str:
        when = "" if self.ms is None else f"+{self.ms:.1f} ms"
        return f"{when:<9} {self.label}{'      <-- here' if self.here else ''}"


class Finding(msgspec.Struct, kw_only=True, omit_defaults=True):
    rule: str
    severity: Severity
    message: str
    agent: str = ""
    prompt: str = ""
    timeline: list[Moment] = []
    test: str = ""
    device: str = ""
    file: str = ""
    line: int | None = None
    waived: str = ""  # the team's reason; a waived finding fails nothing
    count: int = 1

    @property
    def fails(self) -> bool:
        return self.severity == "error" and not self.waived

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        subject = ", ".join(filter(None, (place, self.agent, self.prompt and f'"{excerpt(self.prompt)}"')))
        times = f"  ({self.count} times)" if self.count > 1 else ""
        lines = [f"{self.severity}  {self.rule}  {subject}{times}".rstrip()]
        lines += [f"  {moment}" for moment in self.timeline]
        lines.append(self.message)
        if self.waived:
            lines.append(f"Waived: {self.waived}")
        return printable("\n".join(lines))
