"""Starting, stopping and testing apps with aa, which exits 0 whatever happens."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from hdc_wrappers.channel import Deadline
from hdc_wrappers.errors import AppError, BadArgument
from hdc_wrappers.server import DEFAULT_TIMEOUT
from hdc_wrappers.shell import Stream
lazy from hdc_wrappers.device import Device

_DEBUG_BUILD = "Install a build that is signed with a debug profile."
ANOTHER_IS_STARTING, SCREEN_LOCKED = 10106101, 10106102
_FIXES = {
    10103001: 'Set "exported": true for it in module.json5.',
    10104001: "Check the bundle, module and ability names, and that the app is installed.",
    10104002: "Install the app first.",
    10106001: "Turn on developer mode in the phone's settings.",
    10106002: _DEBUG_BUILD,
    ANOTHER_IS_STARTING: "Another ability is starting. Try again.",
    SCREEN_LOCKED: "Unlock the phone.",
    10106701: _DEBUG_BUILD,
}
_CODED = re.compile(r"Error Code:(\d{1,10})\s+Error Message:(.*)")
_TEST_REFUSED = ("Error Code:", "error: ", "fail: ", "usage: aa test")
_NO_SUCH_MODULE = "TestFinished-ResultMsg: The specified module name is not found."
BUNDLE_NAME = re.compile(r"[A-Za-z][\w.]*", re.ASCII)
_PROCESS = re.compile(r"^ *(\d{1,10}) +(\S+) +(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Process:
    pid: int
    name: str
    busy: bool  # its main thread is on the CPU, or waiting for it


def check_bundle(bundle: str) -> str:
    if not BUNDLE_NAME.fullmatch(bundle):
        raise BadArgument(f"{bundle!r} is not a bundle name. Give one such as com.example.app.")
    return bundle


def start(device: Device, bundle: str, ability: str, module: str | None, parameters: Mapping[str, str]) -> None:
    command = ["aa", "start", "-b", check_bundle(bundle), "-a", ability, *(["-m", module] if module else [])]
    said = device.shell(command + _options("--ps", parameters)).text
    if "start ability successfully" not in said:
        raise app_error(device.serial, f"start {bundle}/{ability}", said)


def stop(device: Device, bundle: str) -> None:
    said = device.shell(["aa", "force-stop", check_bundle(bundle)]).text
    # What was asked for is that it does not run, and aa may fail for want of anything to stop.
    if "force stop process successfully" not in said and processes(device, bundle):
        raise app_error(device.serial, f"stop {bundle}", said)


def processes(device: Device, bundle: str) -> list[Process]:
    return parse_processes(device.shell("ps -A -w -o pid,s,args").check().text, check_bundle(bundle))


def parse_processes(listing: str, bundle: str) -> list[Process]:
    rows = _PROCESS.findall(listing)
    return [
        Process(int(pid), name, busy=state == "R")
        for pid, state, name in rows
        if name.partition(":")[0] == bundle and state != "Z"
    ]


class AppTestStream(Stream):
    """The output of `aa test`. Closing it does not end the runner, which lives in the app: stop the app for that."""

    def __init__(self, device: Device, bundle: str, module: str, runner: str, parameters: Mapping[str, str]) -> None:
        command = ["aa", "test", "-b", check_bundle(bundle), "-m", module, "-s", "unittest", runner]
        super().__init__(device, command + _options("-s", parameters))
        self._serial = device.serial
        self._action = f"run {runner} in {bundle}/{module}"
        self._first_line = ""

    def readline(self, timeout: float = DEFAULT_TIMEOUT) -> str | None:
        line = super().readline(timeout)
        if self._closed or line == "":
            return line
        first, self._first_line = not self._first_line, self._first_line or line or ""
        if line is None and (first or self.status):
            raise app_error(self._serial, self._action, self._first_line)
        if line == _NO_SUCH_MODULE:  # this one refusal is worded as a test's result
            raise app_error(self._serial, self._action, line.partition(": ")[2])
        # Only the first line can be any other: later ones are the runner's, whatever they look like.
        if line and first and line.startswith(_TEST_REFUSED):
            raise app_error(self._serial, self._action, "\n".join([line, *self._rest()]))
        return line

    def _rest(self) -> list[str]:
        deadline, lines = Deadline(5), []
        while deadline.remaining and (line := super().readline(deadline.remaining)) is not None:
            lines.append(line)
        return lines


def app_error(serial: str, action: str, said: str) -> AppError:
    if coded := _CODED.search(said):
        code, text = int(coded[1]), coded[2].strip()
        message = f"{serial}: cannot {action}: {text.rstrip('.')} ({code}).\n{_FIXES.get(code, '')}"
        return AppError(message.rstrip(), code, text)
    text = " ".join(said.split())[:500]
    advice = "Check that the app and that module are installed, from a debug build."
    return AppError(f"{serial}: cannot {action}: {text.rstrip('.') or 'aa gave no reason'}.\n{advice}", None, text)


def _options(flag: str, parameters: Mapping[str, str]) -> list[str]:
    for key, value in parameters.items():
        if not key or key.startswith("-") or value.startswith("-"):
            raise BadArgument(f"aa would misread the parameter {key!r}. Give a name and a value with no leading '-'.")
    return [word for key, value in parameters.items() for word in (flag, key, value)]
