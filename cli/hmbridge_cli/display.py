"""How `hmbridge test` shows its tests: a line for each, and each kind of failure once.

One fault in an agent fails most of the suites, and pytest's own summary would print it for every test.
"""

import re
from collections.abc import Generator

import click
import pytest

from hmbridge.text import excerpt, printable

_RULE = re.compile(r"^error  (\S+)  ([^,\s]*)", re.MULTILINE)
_NAMED_OTHERS = 3


class Display:
    def __init__(self) -> None:
        self.collection_failed = False  # pytest ends this and Ctrl-C with the same status
        self._failures: dict[object, list[pytest.TestReport | pytest.CollectReport]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self) -> Generator[None, tuple[str, str, str], tuple[str, str, str]]:
        category, _, _ = yield
        return category, "", ""  # no dots

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.collection_failed = True
            self._failures.setdefault(report.longreprtext, []).append(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        text = report.longreprtext
        if report.failed:
            kind = frozenset(_RULE.findall(text)) or text
            self._failures.setdefault(kind, []).append(report)
            self._line(report, "LAB FAULT" if text.startswith("lab fault") else "FAILED", "red")
        elif report.skipped:
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"
            self._line(report, "not exercised", "yellow", reason.removeprefix("Skipped: "))
        elif report.when == "call":
            self._line(report, "passed", "green")

    def print_failures(self) -> None:
        for first, *others in self._failures.values():
            click.secho(f"\n{_name(first)}", bold=True)
            click.echo(printable(first.longreprtext))
            for title, content in first.sections:
                click.echo(printable(f"-- {title}\n{content.rstrip()}"))
            if others:
                names = ", ".join(map(_name, others[:_NAMED_OTHERS])) + ("..." if others[_NAMED_OTHERS:] else "")
                click.secho(f"The same in {len(others)} more: {names}", dim=True)

    def _line(self, report: pytest.TestReport, word: str, colour: str, reason: str = "") -> None:
        why = click.style(f"  {excerpt(reason, 160)}", dim=True) if reason else ""
        click.echo(f"{click.style(f'{word:>13}', fg=colour)}  {_name(report)}{why}")


def _name(report: pytest.TestReport | pytest.CollectReport) -> str:
    return printable(report.nodeid.removeprefix("hmbridge_device_tests/"))
