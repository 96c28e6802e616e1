"""One test's share of the traffic."""

import time
from dataclasses import dataclass, field

from hmbridge.protocol import Exchange, Finding
from hmbridge.recording import RecordingWriter


@dataclass
class Trial:
    name: str = ""
    recording: RecordingWriter | None = None
    findings: list[Finding] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)  # the first few; the recording has all
    fault: Exception | None = None  # a lab fault is kept here too, since the test may have caught it
    later_messages: set[str] = field(default_factory=set)  # these confirm things, so they may have booked or paid
    over: bool = False
    started: float = field(default_factory=time.monotonic)

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.fails]

    def close(self) -> None:
        self.over = True
        if self.recording:
            self.recording.close()
