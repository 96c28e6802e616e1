"""The examples of two pages of the manual, and with them the generated runner, on a virtual phone."""

import re
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from hmbridge import AgentFault, HarnessLimit, connect, load_config
from hmbridge.app.install import build_commands
from hmbridge.app.project import read_project
from hmbridge_virtual import SAMPLE_APP
from hmbridge_virtual.staging import staged
from tests.hmbridge.app.install.shapes import TESTS, edit, initialised, write

DOCS = Path(__file__).parents[4] / "docs"
AGENT = "entry/src/main/ets/agents/RideAgent.ets"
SESSION = """\
import { common } from '@kit.AbilityKit';

export class Session {
  static user: string = '';

  static async signIn(context: common.Context, user: string): Promise<void> {
    await new Promise<void>((resolve) => setTimeout(resolve, 50));
    Session.user = user;
  }
}
"""
BOOK = """
from hmbridge import load_config

def test_scenario(agent):
    talk = agent.conversation()
    scenario = load_config().scenarios[0]
    assert [talk.say(text).state.value for text in scenario.say] == scenario.expect
"""


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.fixture
def app(pytester):
    """The sample app after `init`, with the documented scenario."""
    shutil.copytree(SAMPLE_APP, pytester.path, dirs_exist_ok=True)
    return initialised(
        pytester.path, {"hmbridge.toml": '[app]\nagent = "ride-agent"\n' + example("getting-started.md", "toml")}
    )


def test_the_build_commands_are_those_that_init_prints():
    assert example("getting-started.md", "sh").splitlines() == build_commands(
        read_project(SAMPLE_APP), "hosted", windows=False
    )


def test_the_setup_commands_are_valid_settings(tmp_path):
    config = load_config(write(tmp_path, {"hmbridge.toml": example("app-setup.md", "toml")}))
    assert config.app.setup[0][0] == "python"


def test_the_scenario_passes_once_both_setups_have_run(app, pytester):
    files = {
        "entry/src/main/ets/account/Session.ets": SESSION,
        f"{TESTS}/ets/HmbridgeSetup.ets": example("app-setup.md", "ts"),
        "conftest.py": example("app-setup.md", "python") + "    open('set-up', 'w').close()\n",
        "test_scenario.py": BOOK,
    }
    write(app, files)
    edit(app / AGENT, "import { Pacer }", "import { Session } from '../account/Session';\nimport { Pacer }")
    edit(app / AGENT, "export default", "if (Session.user === '') { throw new Error('signed out'); }\nexport default")

    pytester.runpytest_subprocess("--hm-virtual", "test_scenario.py").assert_outcomes(passed=1)

    assert (app / "set-up").exists()


@pytest.mark.parametrize(
    ("file", "code", "blamed", "message"),
    [
        (AGENT, "throw new Error('not yet');", AgentFault, "not yet"),
        (AGENT, "import { camera } from '@kit.CameraKit'; camera.open(() => {});", HarnessLimit, "CameraKit"),
        (f"{TESTS}/ets/HmbridgeSetup.ets", "throw new Error('not yet');", HarnessLimit, "not yet"),
    ],
)
def test_a_file_that_throws_as_it_loads_is_laid_to_the_right_side(app, file, code, blamed, message):
    edit(app / file, "export ", f"{code}\nexport ")
    config = replace(load_config(app), on_virtual=True)
    with pytest.raises(blamed, match=message), staged(config) as virtual, connect(virtual) as agents:
        agents["ride-agent"].say("我的订单")
