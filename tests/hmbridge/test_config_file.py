import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmbridge.config_file import chosen_config, load_config
from hmbridge.errors import UsageError

SETTINGS = """\
# 打车
[app]
mode = "hosted"

[[scenario]]
name = "book"
say = ["明早七点去机场", "确认"]
expect = ["input-required", "completed"]
samples = 6

[budgets]
first_frame = { p95 = 300 }
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "hmbridge.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(tmp_path)

    return load


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + SETTINGS.encode(),
        SETTINGS.replace("\n", "\r\n").encode("utf-16"),
        SETTINGS.replace("input-required", "INPUT_REQUIRED").replace("hosted", "Hosted").replace("[app]", "[App]"),
        SETTINGS.replace("first_frame", "first-frame").replace("p95", "P95"),
        "format = 1\n\n\n" + SETTINGS,
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved) == load(SETTINGS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[latency]\nsample = 3", r"unknown key in \[latency\]: `sample`. Did you mean `samples`\?"),
        ("[budget]", r"Did you mean `budgets`\?"),
        ("[budgets]\nfirst_fram = { p95 = 1 }", r"Did you mean `first_frame`\?"),
        ("[budgets]\ntotal = { mean = 1 }", "`mean` is no percentile"),
        ("[budgets]\ntotal = 300", r"Write `total = \{ p95 = 300 \}`"),
        ("[budgets]\ntotal = { p95 = nan }", "budgets"),
        ('[app]\nmode = "host"', r"Did you mean `hosted`\?"),
        ("[latency]\nsamples = 0", r"latency\.samples"),
        ('[scenario]\nname = "a"', "double brackets"),
        ('[[scenario]]\nname = "a"\nsay = ["x", "y"]\nexpect = ["completed"]', "one state for each message"),
        ('[[scenario]]\nname = "a"\nsay = ["x"]\n' * 2, "two scenarios are named"),
        ('[[waiver]]\nrule = "silense"\nreason = "x"', r"Did you mean `silence`\?"),
        ('[[waiver]]\nrule = "silence"\nreason = " "', "reason"),
        ("[virtual]\nlink_delay_ms = [40, 0]", "Swap"),
        ("reinstall = true", "unknown key"),
        ("format = 2", "Upgrade hmbridge"),
        ("[app]\nagent = “ride”", "full-width"),
        ('[app]\npackages = ["C:\\Users\\a.hap"]', "single quotes"),
        ('[app]\npackages = ["entry\\build\\*.hap"]', "single quotes"),
        ('[app]\npackages = ["entry\\build\\two.hap"]', "single quotes"),
        ("# 打车".encode("gbk"), "Save it as UTF-8"),
        ("a = " + "[" * 100_000, "nested too deeply"),
        ("#" * 2_000_000, "over the limit"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_mistake_is_named_with_the_file(load, content, message):
    with pytest.raises(UsageError, match=message) as error:
        load(content)
    assert "hmbridge.toml" in str(error.value)


@given(st.integers(0, len(SETTINGS)), st.integers(0, 12), st.text("[]{}=,.\"'\n 1a", max_size=3))
def test_a_damaged_file_gives_settings_or_a_usage_error(tmp_path_factory, start, length, inserted):
    path = tmp_path_factory.getbasetemp() / "damaged.toml"
    path.write_text(SETTINGS[:start] + inserted + SETTINGS[start + length :], "utf-8")
    try:
        assert load_config(path).root == path.parent
    except UsageError as error:
        assert str(path) in str(error)  # noqa: PT017


def test_the_file_is_found_from_a_folder_below_it(load, tmp_path):
    load(SETTINGS)
    (tmp_path / "entry").mkdir()
    assert load_config(tmp_path / "entry").root == tmp_path


def test_choices_outrank_the_file(load, tmp_path):
    load(SETTINGS)
    config = chosen_config({"config": str(tmp_path), "samples": "7", "mode": "Extension", "device": ("A", "B")})
    assert (config.latency.samples, config.scenarios[0].samples) == (7, None)
    assert (config.app.mode, config.lab.devices, config.lab.phones) == ("extension", ["A", "B"], 2)


@pytest.mark.parametrize(("key", "value"), [("samples", "0"), ("samples", "many"), ("mode", "fast"), ("phones", "-1")])
def test_a_bad_choice_is_named(tmp_path, key, value):
    with pytest.raises(UsageError, match=f"^--{key} {value}: "):
        chosen_config({"config": str(tmp_path), key: value})
