import shutil

import pytest

from hmbridge.config import AppSettings, Config, Scenario
from hmbridge.errors import UsageError
from hmbridge.target import Target, agents_under_test, build_and_find, scenarios_for
from hmbridge_virtual import SAMPLE_APP
from hmbridge_virtual.build import build_packages


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return build_packages(SAMPLE_APP, tmp_path_factory.mktemp("built"))


def test_two_builds_of_one_module_are_refused(packages, tmp_path):
    older = shutil.copy(packages[0], tmp_path / "older.hap")
    with pytest.raises(UsageError, match="two builds of the module entry"):
        Target.read([*packages, older])


@pytest.mark.parametrize(
    ("mode", "message"), [("hosted", "test module entry_test"), ("extension", "init --mode extension")]
)
def test_a_package_without_the_modes_relay_is_refused(packages, tmp_path, mode, message):
    with pytest.raises(UsageError, match=message):
        Target.read(packages[:1]).require_relay(Config(root=tmp_path, app=AppSettings(mode=mode)))


def test_packages_are_found_under_a_root_with_pattern_characters_and_by_windows_paths(tmp_path):
    root = tmp_path / "项目 [1]"
    (root / "entry" / "build" / "a").mkdir(parents=True)
    (wanted := root / "entry" / "build" / "a" / "entry-signed.hap").touch()
    wanted.with_name("entry-unsigned.hap").touch()
    assert build_and_find(Config(root=root), print) == [wanted]
    assert build_and_find(Config(root=root, app=AppSettings(packages=["entry\\build\\a\\*-signed.hap"])), print) == [
        wanted
    ]
    with pytest.raises(UsageError, match=r"No package .* matches out/\*\.hap"):
        build_and_find(Config(root=root, app=AppSettings(packages=["out/*.hap"])), print)


def test_a_misspelt_agent_is_named(packages, tmp_path):
    config = Config(root=tmp_path, scenarios=[Scenario(name="a", say=["x"], agent="ride")])
    with pytest.raises(UsageError, match="Did you mean `ride-agent`"):
        agents_under_test(config, Target.read(packages).agents.values())


def test_only_the_virtual_phone_falls_back_on_the_cards_examples(packages, tmp_path):
    ride, config = Target.read(packages).agents["ride-agent"], Config(root=tmp_path)
    assert scenarios_for(config, ride, virtual=False) == []
    assert scenarios_for(config, ride, virtual=True)[0].say == ride.examples[:1]
