"""hilog as records. It runs in the shell because `hdc hilog` drops its options and never ends."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from hdc_wrappers.channel import Deadline
from hdc_wrappers.errors import CommandFailed, HdcTimeout
from hdc_wrappers.server import DEFAULT_TIMEOUT
lazy from hdc_wrappers.device import Device

# hilog refuses longer lists than these. Records are filtered here in any case.
_MAX_PIDS = 5
_MAX_TAGS = 10
_LINE = re.compile(
    r" *(?:(?P<epoch>\d{1,11}\.\d{1,9})|(?P<date>\d\d-\d\d \d\d:\d\d:\d\d\.\d{1,6})\d*)"
    r" +(?P<pid>\d{1,10}) +(?P<tid>\d{1,10}) (?P<level>[DIWEF]) (?P<domain>[A-Z][0-9A-Fa-f]{5})/"
    r"(?P<source>.*?):(?: (?P<text>.*))?",
    re.ASCII | re.DOTALL,
)


@dataclass(frozen=True)
class LogRecord:
    time: float  # epoch seconds on the phone's clock
    pid: int
    tid: int
    level: str  # D, I, W, E or F
    domain: str  # the kind of log and five hex digits, such as "A03D00"
    process: str | None  # the last 30 bytes of its name; OpenHarmony leaves it out
    tag: str
    text: str

    def __str__(self) -> str:
        """The line as hilog prints it, with the time in UTC."""
        when = datetime.fromtimestamp(self.time, UTC).strftime("%m-%d %H:%M:%S.%f")[:-3]
        return f"{when} {self.pid:5} {self.tid:5} {self.level} {self.domain}/{self._source}: {self.text}"

    @property
    def _source(self) -> str:
        return self.tag if self.process is None else f"{self.process}/{self.tag}"

    def has_tag(self, tags: Collection[str]) -> bool:
        # Where no process is named, a tag with a slash in it reads like a process and a tag.
        return self.tag in tags or self._source in tags


def parse_log_line(line: str) -> LogRecord | None:
    """A record, or None for anything else. A time with no year is taken as the latest such, in this computer's zone."""
    found = _LINE.fullmatch(line.rstrip("\r\n"))
    if not found or (time := float(found["epoch"]) if found["epoch"] else _local_time(found["date"])) is None:
        return None
    process, slash, tag = found["source"].partition("/")
    return LogRecord(
        time=time,
        pid=int(found["pid"]),
        tid=int(found["tid"]),
        level=found["level"],
        domain=found["domain"].upper(),
        process=process if slash else None,
        tag=tag if slash else process,
        text=found["text"] or "",
    )


def read_logs(
    device: Device, since: float | None, until: float | None, pids: Collection[int], tags: Collection[str]
) -> list[LogRecord]:
    tags = _as_tags(tags)
    command = ["hilog", "-x", "-v", "epoch", *_filter("-P", pids, _MAX_PIDS), *_filter("-T", tags, _MAX_TAGS)]
    said = device.shell(command).text
    records = [record for record in map(parse_log_line, said.split("\n")) if record]
    if said.strip() and not records:
        raise _refusal(device.serial, said)
    # hilog cuts times down to the millisecond, so a line written just after `since` can read as before it.
    first = -math.inf if since is None else math.floor(since * 1000) / 1000
    last = math.inf if until is None else until
    return [
        record
        for record in records
        if first <= record.time <= last and (not pids or record.pid in pids) and (not tags or record.has_tag(tags))
    ]


class LogStream:
    """Records as they are written, after those already in the phone's buffer."""

    def __init__(self, device: Device, tags: Collection[str]) -> None:
        self._serial = device.serial
        self._tags = _as_tags(tags)
        self._lines = device.stream(["hilog", "-v", "epoch", *_filter("-T", self._tags, _MAX_TAGS)])
        self._complaint = ""

    def read(self, timeout: float = DEFAULT_TIMEOUT) -> LogRecord | None:
        """The next record, or None at the end. HdcTimeout loses nothing; a timeout of 0 polls."""
        deadline = Deadline(timeout)
        grace = Deadline(timeout + 0.1)  # for lines that are here already; a flood of others must not hold us
        try:
            while (line := self._lines.readline(deadline.remaining)) is not None:
                record = parse_log_line(line)
                self._complaint = "" if record else line or self._complaint
                if record and (not self._tags or record.has_tag(self._tags)):
                    return record
                if not grace.remaining:
                    raise HdcTimeout
        except HdcTimeout:
            raise HdcTimeout(f"{self._serial}: no such log line came in {timeout:g} s.") from None
        if self._complaint and self._lines.status is not None:
            raise _refusal(self._serial, self._complaint)
        return None

    def close(self) -> None:
        self._lines.close()

    def __iter__(self) -> Iterator[LogRecord]:
        return iter(self.read, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _refusal(serial: str, said: str) -> CommandFailed:
    """hilog exits 0 whatever happens, so words in place of records are all that shows a failure."""
    return CommandFailed(f"{serial}: hilog failed: {said.strip()[:500]}")


def _as_tags(tags: Collection[str]) -> Collection[str]:
    return (tags,) if isinstance(tags, str) else tags


def _filter(flag: str, values: Collection[object], limit: int) -> list[str]:
    words = [str(value) for value in values]
    plain = all(re.fullmatch(r"\w[\w./-]{0,30}", word, re.ASCII) for word in words)  # "," and "^" mean things to hilog
    return [flag, ",".join(words)] if 0 < len(words) <= limit and plain else []


def _local_time(date: str) -> float | None:
    today = datetime.now()
    for year in range(today.year + 1, today.year - 5, -1):
        try:
            when = datetime.fromisoformat(f"{year}-{date}")
        except ValueError:
            continue
        if (when - today).days < 1:
            return when.timestamp()
    return None
