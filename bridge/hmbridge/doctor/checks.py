"""What the doctor finds, and the part of it that may be made public."""

import platform
import re
import traceback
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Literal

from hdc_wrappers.errors import ToolError
from hmbridge.errors import AgentFault
from hmbridge.exits import exit_status_of
from hmbridge.text import printable

Outcome = Literal["ok", "FAILED", "no", "unclear", "not tried"]

PROVES_NOTHING = "This was the virtual phone. It proves nothing about hardware."


@dataclass(frozen=True)
class Check:
    """`summary` holds only our own words, figures and versions. All that could name anyone goes in `private`."""

    name: str
    outcome: Outcome
    summary: str
    private: str = ""
    raised: Exception | None = None

    @property
    def exit_status(self) -> int:
        """A step that fails with no error of its own is one where the agent did."""
        if self.outcome != "FAILED":
            return 0
        return (self.raised and exit_status_of(self.raised)) or AgentFault.exit_status

    @classmethod
    def of_error(cls, name: str, error: Exception, outcome: Outcome = "FAILED") -> Check:
        """The message may hold anything, so the summary says instead where it was raised, which identifies it."""
        frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
        module = frame.f_globals.get("__name__", "")
        place = f" in {module}.{frame.f_code.co_name}" if re.match(r"(hmbridge|hdc_wrappers)", module) else ""
        code = f", code {error.code}" if isinstance(error, ToolError) and error.code else ""
        # Other commands send their users here, and from here that advice would be a circle.
        message = str(error).replace("`hmbridge doctor`", "`hdc shell hilog -x` to read the phone's log")
        return cls(name, outcome, f"{type(error).__name__}{place}{code}", message, error)


@dataclass
class Diagnosis:
    mode: str
    virtual: bool = False
    steps: list[Check] = field(default_factory=list)
    assumptions: list[Check] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return max((check.exit_status for check in self.steps), default=0)

    def public_report(self) -> str:
        """Markdown for a bug report. It is built from the summaries alone, so nothing has to be scrubbed from it."""
        host = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
        lines = ["# hmbridge doctor", "", f"hmbridge {version('hmbridge')}, {host}, {self.mode} mode."]
        lines += ["", PROVES_NOTHING] * self.virtual
        for heading, checks in (("Steps", self.steps), ("Assumptions", self.assumptions)):
            lines += ["", f"## {heading}", "", "```"]
            lines += [f"{check.outcome:<10}{check.name}: {' '.join(check.summary.split())}" for check in checks]
            lines.append("```")
        return printable("\n".join(lines)) + "\n"
