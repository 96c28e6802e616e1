import pytest

from hmbridge.app.install import build_commands
from hmbridge.app.project import read_project
from tests.hmbridge.app.install import shapes
from tests.hmbridge.app.install.shapes import write

BETA = "-p product=beta -p buildMode=debug"
TEST = "-p product=beta -p buildMode=test -p isOhosTest=true --no-daemon"


@pytest.fixture
def project(tmp_path):
    return read_project(write(tmp_path, shapes.MANY_MODULES))


def test_hosted_mode_builds_the_app_and_a_test_hap_for_each_module_with_agents(project):
    assert build_commands(project, "hosted", windows=False) == [
        "ohpm install --all",
        f"hvigorw assembleHsp --mode module -p module=money@default {BETA} --no-daemon",
        f"hvigorw assembleHap --mode module -p module=entry@default,trips@default {BETA} --no-daemon",
        f"hvigorw assembleHap --mode module -p module=entry@ohosTest {TEST}",
        f"hvigorw assembleHap --mode module -p module=trips@ohosTest {TEST}",
    ]


def test_extension_mode_passes_the_flag_and_windows_gets_its_quotes(project):
    assert build_commands(project, "extension", windows=True)[-1] == (
        f'hvigorw.bat assembleHap --mode module -p "module=entry@default,trips@default" {BETA} -p hmbridge=true'
        " --no-daemon"
    )


def test_system_mode_builds_the_relay_app_in_its_own_folder(project):
    commands = build_commands(project, "system", windows=False)
    assert (commands[-4], commands[-1]) == ("cd hmbridge-system-relay", "cd ..")
    assert not any("ohosTest" in command or "hmbridge=" in command for command in commands)


def test_each_module_is_built_for_the_target_that_goes_into_the_product(tmp_path):
    profile = """{app: {products: [{name: 'store'}, {name: 'default'}]}, modules: [
      {name: 'entry', srcPath: 'entry', targets: [{name: 'paid', applyToProducts: ['store']}, {name: 'free'}]},
      {name: 'trips', srcPath: 'features/trips', targets: [{name: 'default', applyToProducts: ['store']}]}]}"""
    project = read_project(write(tmp_path, shapes.MANY_MODULES | {"build-profile.json5": profile}))
    modules = [command.split()[5] for command in build_commands(project, "hosted", windows=False)[1:]]
    assert modules == ["module=entry@free", "module=entry@ohosTest"]
