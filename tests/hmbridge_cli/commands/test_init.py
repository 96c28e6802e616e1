import pytest
from click.testing import CliRunner

from hmbridge_cli.main import main
from tests.hmbridge.app.install.shapes import NEW, snapshot, write


def init(*arguments):
    return CliRunner().invoke(main, ["init", *map(str, arguments)])


def test_it_shows_the_changes_makes_them_and_says_how_to_build(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, NEW))
    result = init()
    assert result.exit_code == 0
    for expected in (
        "create  entry/src/ohosTest/ets/testrunner/HmbridgeRunner.ets",
        '+        "name": "ohos.permission.INTERNET"',
        "sent to your agent many times",
        "stops the running app",
        "    hvigorw assembleHap --mode module -p module=entry@ohosTest",
        "    hvigorw.bat assembleHap --mode module -p module=entry@ohosTest",
        "    hmbridge test --virtual",
    ):
        assert expected in result.output
    assert init().output.startswith("Nothing to change")


def test_a_dry_run_changes_nothing_either_way(tmp_path):
    before = snapshot(write(tmp_path, NEW))
    assert "Would change" in init(tmp_path, "--dry-run").output
    assert snapshot(tmp_path) == before

    init(tmp_path)
    installed = snapshot(tmp_path)
    assert "delete  hmbridge.toml" in init(tmp_path, "--undo", "--dry-run").output
    assert snapshot(tmp_path) == installed

    assert init(tmp_path, "--undo").exit_code == 0
    assert snapshot(tmp_path) == before


def test_system_mode_points_to_the_signing_steps(tmp_path):
    output = init(write(tmp_path, NEW), "--mode", "system").output
    assert "docs/modes.md" in output
    assert "hmbridge test --mode system" in output
    assert (tmp_path / "hmbridge-system-relay/entry/src/main/ets/hmbridge/System.ets").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "is not a DevEco project"),
        (["--undo"], "is not a DevEco project"),
        (["--undo", "--mode", "hosted"], "every mode"),
    ],
)
def test_bad_usage_exits_2(tmp_path, arguments, message):
    result = init(tmp_path, *arguments)
    assert result.exit_code == 2
    assert message in result.output
