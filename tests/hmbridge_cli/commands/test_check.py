import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from hmbridge_cli.main import main
from tests.hmbridge.protocol.script import chunk, status, turn


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scripts = {"sound": turn(), "late": [*turn(), chunk()], "twice": [*turn(), status("COMPLETED")], "empty": []}
    for name, script in scripts.items():
        Path(name).write_text("\n".join(event.raw for event in script), "utf-8")


def check(*arguments):
    return CliRunner().invoke(main, ["check", *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("name", "exit_status", "said"),
    [
        ("sound", 0, "8 frame(s) in 2 file(s): 0 error(s), 0 warning(s)"),
        ("twice", 0, "warning  repeated-ending  twice:5"),
        ("late", 1, "error  artifact-after-end  late:5"),
        ("empty", 2, "empty has no frames"),
        ("missing", 2, "Cannot read missing"),
    ],
)
def test_exit_status(name, exit_status, said):
    result = check("sound", name)
    assert result.exit_code == exit_status
    assert said in result.output


def test_json():
    [finding] = json.loads(check("late", "--json").stdout)["findings"]
    assert [finding[key] for key in ("rule", "severity", "file", "line")] == ["artifact-after-end", "error", "late", 5]


def test_waivers_come_from_the_settings():
    Path("hmbridge.toml").write_text('[[waiver]]\nrule = "artifact-after-end"\nreason = "Fix is on its way."\n')
    result = check("late")
    assert result.exit_code == 0
    assert "Waived: Fix is on its way." in result.output


def test_the_empty_recording_of_a_skipped_test_is_bad_input_only_by_itself():
    Path("skipped").write_text('{"format": 1}\n', "utf-8")
    assert [check("skipped").exit_code, check("skipped", "sound").exit_code] == [2, 0]
