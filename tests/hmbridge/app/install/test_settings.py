import tomllib

import msgspec

from hmbridge.app.install import plan_init
from hmbridge.config import Settings
from tests.hmbridge.app.install import shapes
from tests.hmbridge.app.install.shapes import NEW, initialised, write


def settings(root):
    return msgspec.convert(tomllib.loads((root / "hmbridge.toml").read_text(encoding="utf-8")), Settings)


def test_the_cards_examples_become_scenarios_under_a_warning(tmp_path):
    examples = ["你好", 'say "hi"\n[app]\x1b\x7f \\', "你好", " "]
    plan = plan_init(write(tmp_path, NEW | shapes.module("entry", examples=examples)))
    plan.apply()

    found = [(each.name, each.say, each.agent, each.repeatable) for each in settings(tmp_path).scenarios]
    assert found == [("talk", examples[:1], None, False), ("talk-2", examples[1:2], None, False)]
    assert "many times" in (tmp_path / "hmbridge.toml").read_text(encoding="utf-8")
    assert "many times" in plan.notes[0]


def test_with_several_agents_each_scenario_names_its_own(tmp_path):
    scenarios = settings(initialised(tmp_path, shapes.MANY_MODULES)).scenarios
    assert [(each.name, each.agent) for each in scenarios] == [
        ("talk", "echo"),
        ("talk-2", "parrot"),
        ("talk-3", "trips"),
    ]


def test_the_patterns_find_what_hvigor_signs_and_nothing_else(tmp_path):
    signed = {
        "entry/build/beta/outputs/default/entry-default-signed.hap",
        "entry/build/beta/outputs/ohosTest/entry-ohosTest-signed.hap",
        "features/trips/build/beta/outputs/default/trips-default-signed.hap",
        "money/build/beta/outputs/default/money-default-signed.hsp",
    }
    others = {
        "entry/build/beta/outputs/default/entry-default-unsigned.hap",
        "entry/build/store/outputs/default/entry-default-signed.hap",
    }
    root = initialised(tmp_path, shapes.MANY_MODULES | dict.fromkeys(signed | others, ""), ["extension"])
    app = settings(root).app
    assert {path.relative_to(root).as_posix() for pattern in app.packages for path in root.glob(pattern)} == signed
    assert app.mode == "extension"


def test_cards_that_a_phone_would_drop_give_no_scenario_but_a_note(tmp_path):
    plan = plan_init(write(tmp_path, NEW | {"entry/src/main/resources/base/profile/echo.json": '{"agentCards": [{}]}'}))
    plan.apply()
    assert settings(tmp_path).scenarios == []
    assert ["hmbridge lint" in note for note in plan.notes] == [True]
