"""The manual's examples run, its defaults are the real ones, and its links lead somewhere."""

import re
import runpy
import shutil
import tomllib
from pathlib import Path

import msgspec
import pytest

from hmbridge.config import Settings
from hmbridge.config_file import load_config
from hmbridge.options import OPTIONS
from hmbridge_virtual import SAMPLE_APP
from tests.rig import Rig, run

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "ci" / "README.md"]


def text(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


def test_the_example_tests_pass_on_the_sample_app(tmp_path):
    project = shutil.copytree(SAMPLE_APP, tmp_path / "app", ignore=shutil.ignore_patterns("tests"))
    examples = [
        block for page in ("README.md", "README.zh-CN.md", "docs/writing-tests.md") for block in blocks(page, "python")
    ]
    for number, example in enumerate(examples):
        (project / f"test_{number}.py").write_text(example, "utf-8")
    status, output = run("pytest", "--hm-virtual", cwd=project)
    assert (status, f"{''.join(examples).count('def test_')} passed" in output) == (0, True), output


def test_the_library_example_runs(tmp_path):
    (script := tmp_path / "example.py").write_text(blocks("docs/writing-tests.md", "python")[-1], "utf-8")
    with Rig(tmp_path, SAMPLE_APP) as rig:
        assert "确认" in runpy.run_path(str(script))["ask_for_a_quote"](rig.folder)


def test_the_configuration_page_loads_and_shows_every_key_with_its_default(tmp_path):
    shown = "\n".join(blocks("docs/configuration.md", "toml"))
    (tmp_path / "hmbridge.toml").write_text(shown, "utf-8")
    loaded, defaults, written = load_config(tmp_path), Settings(), tomllib.loads(shown)
    examples = set(re.findall(r"^(\w+) = .*# default:", shown, re.MULTILINE))
    for name, table in msgspec.structs.asdict(defaults).items():
        if isinstance(table, msgspec.Struct):
            assert set(written[name]) == set(table.__struct_fields__)
            for key in set(written[name]) - examples - {"host"}:
                assert getattr(getattr(loaded, name), key) == getattr(table, key), key
    assert [option.name for option in OPTIONS if f"`--{option.name}" not in text("docs/configuration.md")] == []


def test_troubleshooting_quotes_messages_that_exist():
    folders = ("bridge", "cli", "fixtures", "hdc_wrappers")
    source = "".join(path.read_text("utf-8") for folder in folders for path in (ROOT / folder).rglob("*.py"))
    quoted = re.findall(r"^\| `([^`]+)` \|", text("docs/troubleshooting.md"), re.MULTILINE)
    assert len(quoted) > 15
    assert [message for message in quoted if message not in source] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
