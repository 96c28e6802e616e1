import pytest

from hmbridge.app.project import is_project, read_project
from hmbridge.errors import UsageError
from tests.agents.builders import BUNDLE, manifest, profile, project, write


def test_reads_a_project(tmp_path):
    root = project(tmp_path / "我的 工程")
    write(root / "AppScope/resources/base/profile/shared.json", "{}")
    read = read_project(root)
    (entry,) = read.modules
    assert (read.bundle, entry.name, entry.folder) == (BUNDLE, "entry", root / "entry")
    assert (entry.module.manifest, entry.module.version_name) == (manifest(), "2.1")
    assert entry.module.profiles == {"cards": profile(), "shared": b"{}"}


def test_points_from_a_module_to_its_project(tmp_path):
    entry = project(tmp_path) / "entry"
    assert (is_project(tmp_path), is_project(entry)) == (True, False)
    with pytest.raises(UsageError, match="not a DevEco project") as caught:
        read_project(entry)
    assert f"Give {tmp_path.resolve()} instead" in str(caught.value)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("build-profile.json5", "[]", "must list 1 to 256"),
        ("build-profile.json5", "{modules: [{name: 'entry'}]}", "srcPath"),
        ("build-profile.json5", "{modules: [{srcPath: './gone'}]}", "Cannot read .*gone"),
        ("AppScope/app.json5", "{app: {}}", "bundleName"),
        ("entry/src/main/module.json5", "{\nmodule: {", r"module\.json5:2: "),
        ("entry/src/main/resources/base/profile/data.json", " " * (17 << 20), "over 16 MB"),
    ],
    ids=range(6),
)
def test_names_the_file_that_is_wrong(tmp_path, name, text, message):
    write(project(tmp_path) / name, text)
    with pytest.raises(UsageError, match=message):
        read_project(tmp_path)
