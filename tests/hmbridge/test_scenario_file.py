import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmbridge.config import Scenario
from hmbridge.config_file import load_config
from hmbridge.errors import UsageError
from hmbridge.scenario_file import add_scenario

THEIRS = '# 注释\n[[scenario]]  # first\nname = "old"\nsay = [ "a" ]\n\n# about budgets\n[budgets]\ntotal = { p95 = 9 }'
NEW = Scenario(name="订车", say=["明早七点去机场", "确认"], expect=["input-required", "completed"])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("bom", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_the_users_bytes_stay_and_ours_match_them(tmp_path, bom, encoding, newline):
    path = tmp_path / "hmbridge.toml"
    before = (bom + THEIRS.replace("\n", newline)).encode(encoding)
    path.write_bytes(before)
    add_scenario(path, NEW)
    after = path.read_bytes()

    assert after.startswith(before)
    assert after.decode(encoding).count("\n") == after.decode(encoding).count(newline)
    assert load_config(path).scenarios[1:] == [NEW]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "theirs",
    ['scenario = [{ name = "old", say = ["a"] }]  # mine\n', '[[Scenario]]  # mine\nname = "old"\nsay = ["a"]\n'],
)
def test_other_spellings_of_the_list(tmp_path, theirs):
    path = tmp_path / "hmbridge.toml"
    path.write_text(theirs, "utf-8")
    add_scenario(path, NEW)
    assert [scenario.name for scenario in load_config(path).scenarios] == ["old", "订车"]
    assert "# mine" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("theirs", "said"), [(THEIRS.replace("old", "订车"), "another name"), ("[app", "not valid TOML")]
)
def test_a_refusal_changes_nothing(tmp_path, theirs, said):
    path = tmp_path / "hmbridge.toml"
    path.write_text(theirs, "utf-8")
    with pytest.raises(UsageError, match=said):
        add_scenario(path, NEW)
    assert path.read_text("utf-8") == theirs


@given(st.text(min_size=1), st.lists(st.text(), min_size=1, max_size=3))
def test_any_words_come_back_as_they_were(tmp_path, name, say):
    path = tmp_path / "hmbridge.toml"
    path.unlink(missing_ok=True)
    add_scenario(path, Scenario(name=name, say=say))
    assert load_config(path).scenarios == [Scenario(name=name, say=say)]
