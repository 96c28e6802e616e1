"""The build hook is really run here: the module's whole hvigorfile.ts, on Deno, against a stand-in for hvigor."""

import copy

import pytest

from hmbridge.app.install import plan_init
from hmbridge.app.project import read_json5
from hmbridge.errors import UsageError
from hmbridge_virtual.build_hook import evaluate
from tests.hmbridge.app.install import shapes
from tests.hmbridge.app.install.shapes import NEW, initialised, write

INTERNET = {"name": "ohos.permission.INTERNET"}
FLAG = {"hmbridge": "true"}


@pytest.fixture(scope="module")
def entry(tmp_path_factory):
    return initialised(tmp_path_factory.mktemp("project"), shapes.MANY_MODULES, ["extension"]) / "entry"


@pytest.fixture
def manifest(entry):
    declared = read_json5(entry / "src/main/module.json5")["module"]
    declared["extensionAbilities"].append({"name": "Card", "type": "agentUI", "srcEntry": "./ets/Card.ets"})
    return declared


def build(entry, manifest, parameters):
    scripts = {name: (entry / name).read_text() for name in ("hvigorfile.ts", "hmbridge-hook.ts")}
    return evaluate(scripts, manifest, parameters)


@pytest.mark.parametrize("parameters", [FLAG, FLAG | {"buildMode": "debug"}])
def test_a_debug_build_with_the_flag_gets_the_subclasses_and_the_permission(entry, manifest, parameters):
    expected = copy.deepcopy(manifest) | {"requestPermissions": [INTERNET]}
    expected["extensionAbilities"][0]["srcEntry"] = "./ets/hmbridge/TappedEcho.ets"
    expected["extensionAbilities"][1]["srcEntry"] = "./ets/hmbridge/TappedParrot.ets"
    assert build(entry, manifest, parameters) == expected
    assert "from '../agents/Parrot'" in (entry / "src/main/ets/hmbridge/TappedParrot.ets").read_text()


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"buildMode": "debug"},
        {"buildMode": "release"},
        {"hmbridge": "false"},
        FLAG | {"buildMode": "release"},
        FLAG | {"buildMode": "staging"},
        FLAG | {"debuggable": "false"},
    ],
    ids=str,
)
def test_every_other_build_is_left_as_it_is(entry, manifest, parameters):
    assert build(entry, manifest, parameters) == manifest


def test_the_apps_own_permissions_stay_as_they_are(entry, manifest):
    manifest["requestPermissions"] = [{"name": "ohos.permission.VIBRATE"}, INTERNET | {"reason": "$string:why"}]
    assert build(entry, manifest, FLAG)["requestPermissions"] == manifest["requestPermissions"]


def test_an_agent_that_moved_since_init_fails_the_build_rather_than_going_untested(entry, manifest):
    manifest["extensionAbilities"][0]["srcEntry"] = "./ets/agents/Newer.ets"
    with pytest.raises(UsageError, match="Echo is new or has moved"):
        build(entry, manifest, FLAG)


def test_ability_names_become_distinct_identifiers(tmp_path):
    abilities = [{"name": name, "type": "agent", "srcEntry": "./ets/agents/Echo.ets"} for name in ("a.b", "A_b", "'\n")]
    root = initialised(tmp_path, NEW | shapes.module("entry", extensionAbilities=abilities), ["extension"])
    hooked = build(root / "entry", {"extensionAbilities": abilities}, FLAG)
    assert [ability["srcEntry"] for ability in hooked["extensionAbilities"]] == [
        f"./ets/hmbridge/{name}.ets" for name in ("Tappeda_b", "TappedA_b_", "Tapped__")
    ]


@pytest.mark.parametrize(
    "leaky",
    [
        shapes.module("entry", "shared"),
        {"entry/build-profile.json5": "{buildOption: {arkOptions: {runtimeOnly: {sources: ['./src/main/ets']}}}}"},
    ],
)
def test_a_module_that_is_compiled_whole_is_refused(tmp_path, leaky):
    with pytest.raises(UsageError, match="releases too"):
        plan_init(write(tmp_path, NEW | leaky), ["extension"])
