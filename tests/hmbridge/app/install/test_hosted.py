"""The test module that `init` leaves: our runner is compiled, and the user's Hypium tests still are."""

import re

import pytest

from hmbridge.app.install import plan_init
from hmbridge.app.install.compiled import compiled_runners, sources_of_tests
from hmbridge.app.install.imports import Resolver
from hmbridge.app.install.tree import Tree
from hmbridge.app.project import read_json5
from tests.hmbridge.app.install import shapes
from tests.hmbridge.app.install.shapes import NEW, SHAPES, TESTS, initialised, write


def manifest(root, module="entry"):
    return read_json5(root / module / "src/ohosTest/module.json5")["module"]


def compiled(root, module="entry"):
    return {path.name for path in sources_of_tests(Resolver(Tree(root)), root / module, manifest(root, module)).files}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_runner_is_compiled_with_the_agent_and_may_listen(tmp_path, shape):
    root = initialised(tmp_path, SHAPES[shape])
    assert set(compiled_runners(Tree(root), root / "entry")) == {"HmbridgeRunner", "OpenHarmonyTestRunner"}
    assert {"Echo.ets", "Hosted.ets", "HmbridgeSetup.ets"} <= compiled(root)
    assert manifest(root)["requestPermissions"].count({"name": "ohos.permission.INTERNET"}) == 1
    assert read_json5(root / "entry/build-profile.json5")["targets"] == [{"name": "default"}, {"name": "ohosTest"}]


@pytest.mark.parametrize("shape", ["new", "template-names"])
def test_what_hvigor_generated_for_hypium_is_replaced_whole(tmp_path, shape):
    root = initialised(tmp_path, SHAPES[shape])
    assert {"TestAbility.ets", "List.test.ets", "Index.ets"} <= compiled(root)
    assert {"startWindowIcon", "startWindowBackground"} <= set(manifest(root)["abilities"][0])

    resources = root / TESTS / "resources/base"
    defined = {(path.parent.name, path.stem) for path in resources.glob("*/*")}
    for path in resources.glob("element/*"):
        defined |= {(kind, element["name"]) for kind, elements in read_json5(path).items() for element in elements}
    assert set(re.findall(r"\$(\w+):(\w+)", str(manifest(root)))) <= defined


@pytest.mark.parametrize(("shape", "folder"), [("own-runner", "testrunner"), ("old-capitals", "TestRunner")])
def test_a_runner_of_the_users_own_gets_ours_beside_it_and_nothing_else(tmp_path, shape, folder):
    root = initialised(tmp_path, SHAPES[shape])
    ets = root / TESTS / "ets"
    assert {path.name for path in ets.iterdir()} == {"test", "testability", folder, "hmbridge", "HmbridgeSetup.ets"}
    assert {path.name for path in (ets / folder).iterdir()} == {"OpenHarmonyTestRunner.ts", "HmbridgeRunner.ets"}
    assert manifest(root)["name"] == "checks"


def test_hypium_tests_added_later_are_wired_in_by_the_next_init(tmp_path):
    root = initialised(tmp_path, shapes.NO_TESTS)
    assert "TestAbility.ets" not in compiled(root)

    plan_init(write(root, {f"{TESTS}/ets/test/List.test.ets": shapes.SUITES})).apply()

    assert {"TestAbility.ets", "List.test.ets"} <= compiled(root)


def test_each_module_hosts_its_own_agents(tmp_path):
    root = initialised(tmp_path, shapes.MANY_MODULES)
    agents = {"Echo.ets", "Parrot.ets", "Trips.ets"}
    assert compiled(root) & agents == {"Echo.ets", "Parrot.ets"}
    assert compiled(root, "features/trips") & agents == {"Trips.ets"}
    assert manifest(root, "features/trips")["name"] == "trips_test"
    assert not (root / "words/src/ohosTest").exists()


def test_start_up_code_is_pointed_out(tmp_path):
    notes = plan_init(write(tmp_path, NEW | shapes.module("entry", srcEntry="./ets/Stage.ets"))).notes
    assert any("start-up code (srcEntry" in note and "HmbridgeSetup.ets" in note for note in notes)
