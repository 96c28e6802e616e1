"""`init` and its undoing, on whole projects."""

import shutil

import pytest

from hmbridge.app.install import generate, installed_modes, plan, plan_init, plan_undo
from hmbridge.app.project import read_json5
from hmbridge.errors import UsageError
from hmbridge.relay import ARKTS
from tests.hmbridge.app.install import shapes
from tests.hmbridge.app.install.shapes import ALL_MODES, NEW, SHAPES, TESTS, edit, initialised, snapshot, write

HOSTED = f"{TESTS}/ets/hmbridge/Hosted.ets"
RUNNER = f"{TESTS}/ets/testrunner/HmbridgeRunner.ets"


def undo(root):
    undoing = plan_undo(root)
    undoing.apply()
    return " ".join(undoing.notes)


def files(root):
    return {name for name, data in snapshot(root).items() if data is not None}


@pytest.mark.parametrize("shape", SHAPES)
def test_init_twice_changes_nothing_and_undo_gives_back_the_same_bytes(tmp_path, shape):
    root = write(tmp_path / "我的 应用 [1]", SHAPES[shape])
    before = snapshot(root)

    first = plan_init(root, ALL_MODES)
    assert snapshot(root) == before
    first.apply()

    assert installed_modes(root) == list(ALL_MODES)
    assert plan_init(root, ALL_MODES).changes == []
    assert plan_init(root).changes == []
    assert undo(root) == ""
    assert snapshot(root) == before


def test_modes_add_up(tmp_path):
    root = write(tmp_path, NEW)
    before = snapshot(root)
    plan_init(root, ["extension"]).apply()
    assert plan_init(root).changes == []
    assert not (root / RUNNER).exists()

    plan_init(root, ["hosted"]).apply()

    assert installed_modes(root) == ["hosted", "extension"]
    assert (root / "entry/hmbridge-hook.ts").exists()
    undo(root)
    assert snapshot(root) == before


def test_the_apps_own_manifest_and_sources_are_never_touched(tmp_path):
    changes = plan_init(write(tmp_path, shapes.MANY_MODULES), ALL_MODES).changes
    edited = {change.path.relative_to(tmp_path).as_posix() for change in changes if change.before is not None}
    assert edited == {"entry/hvigorfile.ts", "features/trips/hvigorfile.ts", f"{TESTS}/module.json5"}


def test_files_saved_on_windows_keep_their_bom_and_line_ends(tmp_path):
    root = initialised(tmp_path, shapes.SAVED_ON_WINDOWS, ALL_MODES)
    for name in ("entry/hvigorfile.ts", "entry/build-profile.json5", f"{TESTS}/module.json5"):
        data = (root / name).read_bytes()
        assert data != shapes.SAVED_ON_WINDOWS[name].encode()
        assert data.startswith(b"\xef\xbb\xbf")
        assert b"\n" not in data.replace(b"\r\n", b"")


def test_a_script_with_gbk_comments_keeps_its_bytes(tmp_path):
    script = "// 构建脚本\n".encode("gbk") + shapes.HVIGORFILE.encode()
    root = initialised(tmp_path, NEW | {"entry/hvigorfile.ts": script}, ["extension"])
    assert (root / "entry/hvigorfile.ts").read_bytes().startswith(script)


def test_a_checkout_that_converts_line_ends_is_no_edit(tmp_path):
    root = initialised(tmp_path, NEW, ALL_MODES)
    for name in files(root):
        (root / name).write_bytes((root / name).read_bytes().replace(b"\n", b"\r\n"))

    assert plan_init(root).changes == []
    assert undo(root) == ""
    assert {name: (root / name).read_bytes() for name in files(root)} == {
        name: text.replace("\n", "\r\n").encode() for name, text in NEW.items()
    }


class TestUpgrade:
    @pytest.fixture
    def newer_relay(self, tmp_path_factory, monkeypatch):
        def release():
            arkts = shutil.copytree(ARKTS, tmp_path_factory.mktemp("newer") / "arkts")
            write(arkts, {"Hosted.ets": "// newer\n", "Added.ets": "// added\n"})
            monkeypatch.setattr(generate, "ARKTS", arkts)
            monkeypatch.setitem(generate.MODE_FILES, "hosted", ("Hosted.ets", "Added.ets"))

        return release

    def test_our_files_are_replaced_added_and_dropped(self, tmp_path, newer_relay):
        root = initialised(tmp_path, NEW)
        newer_relay()

        plan_init(root).apply()

        assert files((root / HOSTED).parent) == {"Hosted.ets", "Added.ets"}
        assert (root / HOSTED).read_text() == "// newer\n"
        undo(root)
        assert files(root) == set(NEW)

    def test_an_edited_file_is_left_and_named(self, tmp_path, newer_relay):
        root = write(initialised(tmp_path, NEW), {HOSTED: "// mine\n"})
        newer_relay()

        upgrade = plan_init(root)
        upgrade.apply()

        assert (root / HOSTED).read_text() == "// mine\n"
        assert [HOSTED in note for note in upgrade.notes] == [True]

    def test_the_users_own_files_are_written_once(self, tmp_path):
        theirs = {"hmbridge.toml": "# mine\n", f"{TESTS}/ets/HmbridgeSetup.ets": "// mine\n"}
        again = plan_init(write(initialised(tmp_path, NEW), theirs))
        assert (again.changes, again.notes) == ([], [])

    def test_a_module_that_lost_its_agents_loses_the_relay(self, tmp_path):
        root = initialised(tmp_path, shapes.MANY_MODULES, ALL_MODES)
        plain = shapes.module("trips", "feature", (), folder="features/trips")
        write(root, {name: text for name, text in plain.items() if name.endswith("module.json5")})

        plan_init(root).apply()

        assert not any("hmbridge" in name.lower() or "ohosTest" in name for name in snapshot(root / "features"))
        assert (root / "features/trips/hvigorfile.ts").read_text() == shapes.HVIGORFILE


class TestUndoAfterEdits:
    def test_edits_beside_ours_survive(self, tmp_path):
        root = initialised(tmp_path, NEW, ALL_MODES)
        manifest, script = root / TESTS / "module.json5", root / "entry/hvigorfile.ts"
        edit(manifest, '"type": "feature",', '"type": "feature", // mine')
        edit(manifest, '"requestPermissions": [', '"requestPermissions": [{name: "ohos.permission.VIBRATE"},')
        script.write_text(script.read_text() + "console.log('mine');\n")

        assert undo(root) == ""

        permissions = [{"name": "ohos.permission.VIBRATE"}]
        assert read_json5(manifest)["module"] == {
            "name": "entry_test",
            "type": "feature",
            "requestPermissions": permissions,
        }
        assert "// mine" in manifest.read_text()
        assert script.read_text() == shapes.HVIGORFILE + "console.log('mine');\n"
        assert files(root) == set(NEW)

    @pytest.mark.parametrize(
        "name", ["hmbridge.toml", f"{TESTS}/ets/HmbridgeSetup.ets", HOSTED, "hmbridge-system-relay/build-profile.json5"]
    )
    def test_an_edited_file_stays_alone(self, tmp_path, name):
        root = write(initialised(tmp_path, NEW, ALL_MODES), {name: "mine"})
        assert name in undo(root)
        assert files(root) == {*NEW, name}
        assert (root / name).read_text() == "mine"

    @pytest.mark.parametrize(
        ("name", "old", "new", "needed"),
        [
            (RUNNER, "onPrepare(): void {", "onPrepare(): void { mine();", HOSTED),
            ("entry/hvigorfile.ts", "'./hmbridge-hook'; ", '"./hmbridge-hook";\n', "entry/hmbridge-hook.ts"),
            ("entry/hvigorfile.ts", "import { hmbridgeHook", "// import { hmbridgeHook", "entry/hmbridge-hook.ts"),
            (
                f"{TESTS}/module.json5",
                '"exported": true',
                '"exported": false',
                f"{TESTS}/ets/testability/TestAbility.ets",
            ),
            (
                f"{TESTS}/module.json5",
                '"abilities": [',
                '"abilities": [{name: "Mine", srcEntry: "./ets/Mine.ets"},',
                f"{TESTS}/ets/testrunner/OpenHarmonyTestRunner.ets",
            ),
        ],
    )
    def test_what_an_edit_needs_stays_until_the_edit_goes(self, tmp_path, name, old, new, needed):
        root = initialised(tmp_path, NEW, ALL_MODES)
        edit(root / name, old, new)

        assert name in undo(root)
        assert (root / needed).exists()
        assert installed_modes(root) == []

        edit(root / name, new, old)
        undo(root)
        assert snapshot(root) == snapshot(write(tmp_path.with_name(f"{tmp_path.name}-fresh"), NEW))

    def test_a_test_module_of_ours_stays_once_the_user_has_tests_in_it(self, tmp_path):
        suites = {f"{TESTS}/ets/test/List.test.ets": shapes.SUITES}
        root = write(initialised(tmp_path, shapes.NO_TESTS), suites)

        undo(root)

        assert files(root / TESTS) == {"module.json5", "ets/test/List.test.ets"}
        assert {"name": "ohosTest"} in read_json5(root / "entry/build-profile.json5")["targets"]

    def test_files_that_are_already_gone_are_no_obstacle(self, tmp_path):
        root = initialised(tmp_path, NEW, ALL_MODES)
        shutil.rmtree(root / "entry")
        undo(root)
        assert files(root) == {"build-profile.json5", "AppScope/app.json5"}


class TestNothingIsLost:
    def test_a_failed_write_takes_back_the_others(self, tmp_path, monkeypatch):
        root = write(tmp_path, NEW)
        before, store = snapshot(root), plan._store

        def full_disk(path, data):
            if path.name == "hmbridge.toml":
                raise OSError("No space left on device")
            store(path, data)

        monkeypatch.setattr(plan, "_store", full_disk)
        with pytest.raises(OSError, match="No space"):
            plan_init(root, ALL_MODES).apply()
        assert snapshot(root) == before

    def test_a_file_saved_after_the_plan_was_made_stops_it(self, tmp_path):
        planned = plan_init(write(tmp_path, NEW))
        before = snapshot(write(tmp_path, {"hmbridge.toml": "# mine"}))
        with pytest.raises(UsageError, match=r"hmbridge\.toml changed meanwhile"):
            planned.apply()
        assert snapshot(tmp_path) == before

    @pytest.mark.parametrize("name", ["../outside", "/outside", "..\\\\outside", "C:outside"])
    def test_a_ledger_cannot_reach_outside_the_project(self, tmp_path, name):
        root = initialised(tmp_path, NEW)
        edit(root / "hmbridge-init.json", HOSTED, name)
        with pytest.raises(UsageError, match="outside the project"):
            plan_undo(root)


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ({f"{TESTS}/module.json5": "{\n module: {"}, r"module\.json5:2: "),
        ({f"{TESTS}/module.json5": "[]"}, "must hold one object"),
        ({f"{TESTS}/module.json5": "{}"}, '"module" must be an object'),
        ({f"{TESTS}/module.json5": "{module: {requestPermissions: 1}}"}, "must be a list"),
        ({f"{TESTS}/module.json5": "{module: {}}".encode("utf-16")}, "is UTF-16, which hvigor cannot read"),
        ({"hmbridge-init.json": "<<<<<<< HEAD"}, "damaged"),
        ({"hmbridge-init.json": '{"format": 2}'}, "newer hmbridge"),
        (shapes.module("entry", agents=()), "declares an agent"),
        (
            shapes.module("entry", extensionAbilities=[{"name": "Echo", "type": "agent", "srcEntry": "./Gone.ets"}]),
            r"Gone\.ets",
        ),
    ],
)
def test_a_broken_project_is_refused_with_the_cause(tmp_path, broken, message):
    with pytest.raises(UsageError, match=message):
        plan_init(write(tmp_path, NEW | broken), ALL_MODES)


def test_undo_needs_an_init(tmp_path):
    with pytest.raises(UsageError, match="nothing that `hmbridge init` could undo"):
        plan_undo(write(tmp_path, NEW))
