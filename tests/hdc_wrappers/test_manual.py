import re
from pathlib import Path

from tests.hdc_wrappers.fakes import make_package

MANUAL = Path(__file__).parents[2] / "docs" / "hdc_wrappers.md"


def test_the_manuals_examples_run(sh_server, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OHOS_HDC_SERVER_PORT", str(sh_server.port))
    monkeypatch.chdir(tmp_path)
    make_package(tmp_path / "app.hap")
    make_package(tmp_path / "test.hap", code=b"test")
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    exec("\n".join(examples), {})
    assert "JSAPP: hello" in capsys.readouterr().out
    assert (tmp_path / "out/copy.hap").read_bytes() == (tmp_path / "app.hap").read_bytes()
