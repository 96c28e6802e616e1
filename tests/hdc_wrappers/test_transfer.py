import re
from pathlib import Path

import pytest

from hdc_wrappers import BadArgument, CommandFailed, DeviceLost


def test_a_pull_that_is_cut_off_keeps_the_old_file(server, tmp_path):
    server.on("file recv", lambda call: Path(re.findall('"(.*?)"', call.command)[1]).write_text("half"))
    (tmp_path / "a").write_text("whole")
    with pytest.raises(DeviceLost):
        server.phone.pull("/data/a", tmp_path / "a")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_a_pull_to_where_nothing_can_be_written(server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CommandFailed, match="Cannot write"):
        server.phone.pull("/data/a", tmp_path / "file/a")


@pytest.mark.parametrize(("local", "remote"), [("missing", "/a"), (".", "relative"), (".", "-a"), (".", '/a" "/b')])
def test_paths_that_hdc_would_misread(server, tmp_path, local, remote):
    with pytest.raises(BadArgument):
        server.phone.push(tmp_path / local, remote)
    assert server.calls == []
