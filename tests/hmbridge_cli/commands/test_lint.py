import json

from click.testing import CliRunner

from hmbridge_cli.main import main
from tests.agents.builders import card, extension, manifest, profile, project, write, zipped


def lint(*arguments):
    return CliRunner().invoke(main, ["lint", *map(str, arguments)])


def test_lints_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(project(tmp_path))
    result = lint()
    assert (result.exit_code, result.output) == (0, ".: 0 error(s), 0 warning(s).\n")


def test_an_error_exits_1_and_says_where(tmp_path):
    path = write(tmp_path / "cards.json", profile(card(agentId="a\x1b[2J", name="字" * 22)))
    result = lint(path)
    assert result.exit_code == 1
    assert f"error  card-dropped  {path}:5, a\\x1b[2J\nname is 66 bytes long, over the limit of 64" in result.output


def test_a_warning_exits_0_and_json_holds_it(tmp_path):
    result = lint(write(tmp_path / "cards.json", profile(card(version="1.0"))), "--json")
    (finding,) = json.loads(result.output)["findings"]
    assert (result.exit_code, finding["rule"], finding["severity"], finding["line"]) == (
        0,
        "version-not-semver",
        "warning",
        7,
    )


def test_the_projects_waivers_apply(tmp_path):
    project(tmp_path, manifest(extension(exported=False)))
    write(tmp_path / "hmbridge.toml", '[[waiver]]\nrule = "not-exported"\nreason = "not live yet"')
    result = lint(tmp_path)
    assert (result.exit_code, "Waived: not live yet" in result.output) == (0, True)


def test_bad_input_exits_2(tmp_path):
    old = write(tmp_path / "old.hap", zipped({"config.json": "{}"}))
    for path, cause in [(old, "old FA model"), (tmp_path, "not a DevEco project"), (tmp_path / "x", "does not exist")]:
        result = lint(path)
        assert (result.exit_code, cause in result.output) == (2, True)
