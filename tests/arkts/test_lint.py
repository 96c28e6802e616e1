"""Every .ets file that we ship, keep or generate passes the ArkTS linter and type checker.

They need `npm ci --prefix tests/arkts`. Set HMBRIDGE_SDK to check against a real SDK's declarations (see lint.js).
"""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from hmbridge.app.install import plan_init
from hmbridge.relay import ARKTS
from hmbridge.relay.sources import MODE_FILES
from hmbridge_virtual import FLIGHT_APP, SAMPLE_APP
from tests.tools import require

HERE = Path(__file__).parent
MUST_FAIL = HERE / "MustFail.ets"


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """One run over everything, since the compiler takes seconds to start."""
    node = require("node")
    require(str(HERE / "node_modules" / ".bin" / "tsc"))
    scratch = tmp_path_factory.mktemp("arkts")
    # Between them these hold the relay in each mode, the system app, and both kinds of generated test runner.
    shutil.copytree(SAMPLE_APP, scratch / "ride")
    shutil.copytree(FLIGHT_APP, scratch / "flight", ignore=shutil.ignore_patterns("ohosTest"))
    plan_init(scratch / "ride", ["hosted", "extension", "system"]).apply()
    plan_init(scratch / "flight", ["hosted"]).apply()
    kept = [*FLIGHT_APP.rglob("*.ets"), *HERE.parent.rglob("*.ets")]
    files = [file for file in [*scratch.rglob("*.ets"), *kept] if "node_modules" not in file.parts]
    assert {file.name for file in ARKTS.glob("*.ets")} | {"RelayAbility.ets"} <= {file.name for file in files}
    output = subprocess.run([node, HERE / "lint.js", *files], capture_output=True, check=True, timeout=150).stdout
    return [(Path(error["file"]), error["line"], error["message"]) for error in json.loads(output)]


def test_our_arkts_has_no_error(errors):
    report = "\n".join(f"{file}:{line}: {message}" for file, line, message in errors if file != MUST_FAIL)
    assert not report, report


def test_the_linter_bites(errors):
    planted = {number for number, line in enumerate(MUST_FAIL.read_text("utf-8").splitlines(), 1) if "// fails" in line}
    assert {line for file, line, _ in errors if file == MUST_FAIL} == planted


def test_each_relay_file_belongs_to_a_mode():
    assert {name for names in MODE_FILES.values() for name in names} == {file.name for file in ARKTS.iterdir()}
