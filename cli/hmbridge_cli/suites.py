"""Running the shipped suites."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pytest

import hmbridge_device_tests
from hmbridge.config_file import chosen_config
from hmbridge.errors import LabFault, UsageError
from hmbridge_cli.choices import as_pytest_arguments
from hmbridge_cli.output import say
from hmbridge_device_tests.notice import notice
from pytest_hmbridge.ending import finish
from pytest_hmbridge.run import Run

_QUIET = [
    "--no-header",
    "--tb=short",
    "-rN",
    "-p",
    "no:cacheprovider",
    "-W",
    "ignore::pytest.PytestAssertRewriteWarning",
]
_SUITES = Path(hmbridge_device_tests.__file__).parent
_ALONE = [str(_SUITES), "-c", str(_SUITES / "pytest.ini"), "--rootdir=."]
_BAD_USAGE = (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.NO_TESTS_COLLECTED)


class _Collection:
    """Tells errors in the user's test files from Ctrl-C, which pytest ends with the same status."""

    failed = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.failed = self.failed or report.failed


def run_suites(chosen: Mapping[str, Any], pytest_arguments: Sequence[str] = (), *, alone: bool = False) -> NoReturn:
    """`alone` ignores the pytest settings and conftest.py of the working folder."""
    run_id, collection = os.urandom(8).hex(), _Collection()
    run = Run(chosen_config(chosen), run_id, say, prepared=True)
    status: int = pytest.ExitCode.INTERRUPTED
    try:
        run.plan(needs_scenarios=not pytest_arguments)
        say(notice(run))
        workers = ["-n", str(run.phone_count), "--dist", "loadgroup"] if run.phone_count > 1 else []
        ours = [
            *(_ALONE if alone else ["--pyargs", hmbridge_device_tests.__name__]),
            f"--hm-run={run_id}",
            *as_pytest_arguments(chosen),
        ]
        status = pytest.main([*_QUIET, *workers, *ours, *pytest_arguments], plugins=[collection])
    finally:
        ending = finish(run.board, interrupted=status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED))
    if status in _BAD_USAGE or collection.failed:
        raise UsageError("pytest could not run the tests, as it says above. Check the arguments after `--`.")
    if ending:
        say(f"\n{ending.text}")
    sys.exit(ending.exit_status if ending else LabFault.exit_status)
