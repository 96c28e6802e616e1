"""What all commands print the same way."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click
import msgspec

from hmbridge.errors import UsageError
from hmbridge.exits import exit_status_of
from hmbridge.protocol.findings import Finding
from hmbridge.text import printable

INTERRUPTED = 130


@contextmanager
def failures_as_exit_status() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt, click.Abort:
        _exit("\nInterrupted.", INTERRUPTED)  # click's status for it, 1, would blame the agent
    except BrokenPipeError:
        raise  # click ends quietly
    except Exception as error:
        if status := exit_status_of(error):
            _exit(str(error), status)
        if isinstance(error, OSError):
            _exit(f"{error}. Check the path, its permissions and the free space.", UsageError.exit_status)
        raise


def _exit(message: str, status: int) -> None:
    click.echo(printable(message), err=True)
    sys.exit(status)


def say(text: str) -> None:
    click.echo(printable(text))


def print_json(value: object) -> None:
    """ASCII only, so that it survives any console's code page."""
    click.echo(json.dumps(msgspec.to_builtins(value), indent=2))


def print_finding(finding: Finding) -> None:
    head, _, rest = str(finding).partition("\n")
    click.echo(click.style(head, fg="red" if finding.fails else "yellow", bold=True) + f"\n{rest}\n")


def finish_with_findings(findings: Sequence[Finding], *, as_json: bool, checked: str) -> None:
    """Print the findings and a count, and exit 1 if one of them is an error."""
    errors = sum(finding.fails for finding in findings)
    if as_json:
        print_json({"findings": findings})
    else:
        for finding in findings:
            print_finding(finding)
        click.echo(f"{printable(checked)}: {errors} error(s), {len(findings) - errors} warning(s).")
    if errors:
        sys.exit(1)
