"""Running a command on a phone, with a true exit status and nothing left behind.

hdc gives no status, prints its own errors as if they were output, and ends a reply in the same way whether the
command finished or the phone vanished. So the command runs between two random markers, the second with its status.
"""

import re
import secrets
import shlex
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from hdc_wrappers import replies
from hdc_wrappers.channel import Deadline
from hdc_wrappers.errors import BadArgument, CommandFailed, HdcError, HdcTimeout
from hdc_wrappers.server import DEFAULT_TIMEOUT
lazy from hdc_wrappers.device import Device

Command = str | Sequence[str]

MAX_OUTPUT_BYTES = 256 << 20
MAX_LINE_BYTES = 1 << 20
SEPARATOR = "@@"  # echoed between the commands of a script whose outputs are read apart

# When a channel closes, the daemon sends SIGTERM to the shell alone. The trap passes that on to the shell's process
# group, even if this program was killed. A shell runs a trap at once only while it is in `wait`.
_SCRIPT = "trap {trap} TERM; {{ echo {marker}; sh -c {command}; echo {marker}$?; }} </dev/null 2>&1{pipe} & wait"
_KILL = "kill -9 -$$"
# hdc's TCP link holds a second small write back for 40 ms, so output and markers leave the phone as one.
ONE_WRITE = "dd ibs=65536 obs=65536 2>/dev/null"
# SELinux lets these tools write to the daemon's pipe only. In a pipe of the shell's they run, and their output is lost.
_NEEDS_DAEMONS_PIPE = re.compile(r"\b(power-shell|SP_daemon|atm|devicedebug|edm|processdump|testhelper|wukong)\b")
_ENDING_BYTES = 20  # a marker, a status and a newline
_LINGER_S = 2.0


@dataclass(frozen=True)
class ShellResult:
    serial: str
    command: str
    status: int
    output: bytes  # stdout and stderr together, as hdc merges them

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")

    def check(self) -> Self:
        """Raise CommandFailed unless the status is 0."""
        if self.status:
            said = self.text.strip()[-2000:] or "no output"
            raise CommandFailed(f"{self.serial}: `{self.command}` ended with status {self.status}: {said}")
        return self


def in_background(tidy: Callable[[], None]) -> None:
    """The program does not exit before `tidy` has ended, so it needs a short deadline of its own."""
    try:
        threading.Thread(target=tidy, name="hdc-tidy").start()
    except RuntimeError:  # Python starts no thread while it exits
        tidy()


class _Run:
    """A command under way: the output between its markers."""

    def __init__(
        self, device: Device, command: Command, deadline: Deadline, pipe: str, label: str = "", cleanup: str = ""
    ) -> None:
        self.command = command if isinstance(command, str) else shlex.join(command)
        if self.command.startswith(("-", "+")):
            raise BadArgument(f"{self.command!r} starts with an option. Put the program's name first.")
        self.output = bytearray()
        self.status: int | None = None
        marker = secrets.token_hex(8)
        self._opening = f"{marker}\n".encode()
        self._ending = re.compile(rf"{marker}(\d{{1,3}})\n".encode())
        pipe = "" if _NEEDS_DAEMONS_PIPE.search(self.command) else pipe
        trap = shlex.quote(f"{cleanup}; {_KILL}" if cleanup else _KILL)
        script = _SCRIPT.format(trap=trap, marker=marker, command=shlex.quote(self.command), pipe=pipe)
        self.channel = device.hdc.server.open(f"shell {script}", device.serial, deadline, label or self.command)
        try:
            self._await_opening(deadline)
        except BaseException:
            self.channel.close()
            raise

    def receive(self, deadline: Deadline) -> None:
        frame = self.channel.read(deadline)
        if frame is None:
            raise replies.lost(self.channel.serial, self.channel.label)
        self._add(frame)

    def close(self) -> None:
        if self.status is None:
            self.channel.close()
            return
        # Hanging up before the shell has exited would end what the command meant to leave in the background.
        in_background(self._linger)

    def _linger(self) -> None:
        with self.channel, suppress(HdcError):
            self.channel.read_text(Deadline(_LINGER_S))

    def _await_opening(self, deadline: Deadline) -> None:
        """Whatever comes before the first marker is hdc's, not the command's."""
        seen = b""
        while self._opening not in seen:
            if seen and not deadline.remaining:
                raise self.channel.timeout(deadline)
            frame = self.channel.read(deadline) if len(seen) < MAX_LINE_BYTES else None
            if frame is None:
                raise replies.failure(self.channel.serial, self.channel.label, seen.decode(errors="replace"))
            seen += frame
        self._add(seen.partition(self._opening)[2])

    def _add(self, data: bytes) -> None:
        start = max(0, len(self.output) - _ENDING_BYTES)
        self.output += data
        if ending := self._ending.search(self.output, start):
            self.status = int(ending[1])
            del self.output[ending.start() :]


def run(device: Device, command: Command, timeout: float) -> ShellResult:
    deadline = Deadline(timeout)
    running = _Run(device, command, deadline, f" | {ONE_WRITE}")
    try:
        while running.status is None:
            if len(running.output) > MAX_OUTPUT_BYTES:
                raise CommandFailed(
                    f"{device.serial}: `{running.channel.label}` printed more than {MAX_OUTPUT_BYTES >> 20} MiB. "
                    "Read it with stream(), or write it to a file and pull() that."
                )
            if not deadline.remaining:
                raise running.channel.timeout(deadline)
            running.receive(deadline)
    finally:
        running.close()
    return ShellResult(device.serial, running.command, running.status, bytes(running.output))


class Stream:
    """The lines of a running command. Closing it ends the command, and may be done from another thread."""

    def __init__(
        self,
        device: Device,
        command: Command,
        timeout: float = DEFAULT_TIMEOUT,
        *,
        pipe: str = "",
        label: str = "",
        cleanup: str = "",
    ) -> None:
        """The phone runs `cleanup` if the channel ends before the command does."""
        self._run = _Run(device, command, Deadline(timeout), pipe, label, cleanup)
        self._closed = False

    @property
    def status(self) -> int | None:
        """The exit status, once the command's end has been read."""
        return self._run.status

    def has_ended(self) -> bool:
        """Without waiting. The lines are still there to read, and no end is seen behind more than 1 MiB of them."""
        with suppress(HdcTimeout):
            while self.status is None and not self._closed and len(self._run.output) <= MAX_LINE_BYTES:
                self._receive(Deadline(0))
        return self.status is not None or self._closed

    def readline(self, timeout: float = DEFAULT_TIMEOUT) -> str | None:
        """The next line without its ending, or None at the end. HdcTimeout loses nothing; a timeout of 0 polls."""
        deadline = Deadline(timeout)
        while not self._closed:
            line = self._take_line()
            if line is not None or self.status is not None:
                return line
            self._receive(deadline)
        return None

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._run.close()

    def __iter__(self) -> Iterator[str]:
        return iter(self.readline, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self, deadline: Deadline) -> None:
        try:
            self._run.receive(deadline)
        except HdcError:
            if not self._closed:
                raise

    def _take_line(self) -> str | None:
        output = self._run.output
        size = output.find(b"\n", 0, MAX_LINE_BYTES) + 1
        if not size and (self.status is not None or len(output) > MAX_LINE_BYTES + _ENDING_BYTES):
            size = min(len(output), MAX_LINE_BYTES)
        if not size:
            return None
        line = output[:size].decode(errors="replace")
        del output[:size]
        return line.removesuffix("\n").removesuffix("\r")
