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
from hmbridge_cli.display import Display
from hmbridge_cli.output import say
from hmbridge_device_tests.notice import notice
from pytest_hmbridge.ending import finish
from pytest_hmbridge.run import Run

_PYTEST_OPTIONS = [
    *("-qq", "--no-summary", "--tb=short"),  # Display speaks instead
    *("-p", "no:cacheprovider"),
    *("-W", "ignore::pytest.PytestAssertRewriteWarning"),  # about our own modules, which are loaded by now
    *("-o", "disable_test_id_escaping_and_forfeit_all_rights_to_community_support=true"),  # scenarios named in Chinese
]
_SUITES = Path(hmbridge_device_tests.__file__).parent
_BAD_USAGE = (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.NO_TESTS_COLLECTED)


def run_suites(chosen: Mapping[str, Any], pytest_arguments: Sequence[str] = (), *, alone: bool = False) -> NoReturn:
    """`alone` ignores the pytest settings and conftest.py of the working folder."""
    run_id, display = os.urandom(8).hex(), Display()
    run = Run(chosen_config(chosen), run_id, say, prepared=True)
    suites = [str(_SUITES), "-c", str(_SUITES / "pytest.ini"), "--rootdir=."] if alone else ["--pyargs", _SUITES.name]
    status: int = pytest.ExitCode.INTERRUPTED
    try:
        run.plan(needs_scenarios=not pytest_arguments)
        say(notice(run))
        workers = ["-n", str(run.phone_count), "--dist", "loadgroup"] if run.phone_count > 1 else []
        ours = [*_PYTEST_OPTIONS, *workers, *suites, f"--hm-run={run_id}", *as_pytest_arguments(chosen)]
        status = pytest.main([*ours, *pytest_arguments], plugins=[display])
        display.print_failures()
    finally:
        ending = finish(run.board, interrupted=status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED))
    if status in _BAD_USAGE or display.collection_failed:
        raise UsageError("pytest found no test to run, or says above why it could not. Check the arguments after `--`.")
    if ending:
        say(f"\n{ending.text}")
    sys.exit(ending.exit_status if ending else LabFault.exit_status)
