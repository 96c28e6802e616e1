"""Keeping a module's Hypium tests running beside our runner.

hvigor compiles a runner of the module's own only once its generated runner and TestAbility are switched off, so where
those were in use we supply others that do the same work.
"""

import json
from pathlib import Path

from hmbridge.app.documents import objects
from hmbridge.app.install.generate import render
from hmbridge.app.install.layout import (
    DEFAULT_RUNNER,
    MANIFEST,
    TEST,
    AgentModule,
    declared_test_abilities,
    uses_test_template,
)
from hmbridge.app.install.parts import Installation, PartWriter
from hmbridge.app.install.tree import Tree

HYPIUM_SUITES = "ets/test/List.test.ets"

_ABILITY_FILE = "ets/testability/TestAbility.ets"
_ABILITY = {
    "name": "TestAbility",
    "srcEntry": f"./{_ABILITY_FILE}",
    "exported": True,
    "startWindowIcon": "$media:hmbridge_test_icon",
    "startWindowBackground": "$color:hmbridge_test_window",
}
_PAGE = "testability/pages/Index"
# A manifest may refer to these without defining them, for as long as hvigor generates them.
_TEMPLATE_STRINGS = ("module_test_desc", "TestAbility_desc", "TestAbility_label")


def replace_test_template(installation: Installation, module: AgentModule, runners: Path) -> None:
    tree, tests, name = installation.tree, module.folder / TEST, f"the Hypium runner of {module.name}"
    if name not in installation.earlier and not uses_test_template(tree, module.folder):
        return
    has_suites = tree.has(tests / HYPIUM_SUITES)
    # hvigor refuses an installation-free module that has no main element.
    has_ability = has_suites or declared_test_abilities(tree, module.folder) or module.manifest.get("installationFree")
    with installation.part(name) as part:
        part.put(runners / f"{DEFAULT_RUNNER}.ets", render(f"{DEFAULT_RUNNER}.ets", has_suites=has_suites))
        if has_ability:
            part.put(tests / _ABILITY_FILE, render("TestAbility.ets", has_suites=has_suites, page=_PAGE))
            _declare_ability(part, tree, module)
        if has_ability or "$profile:test_pages" in tree.text(tests / MANIFEST):
            part.put(tests / f"ets/{_PAGE}.ets", render("TestPage.ets"))
            part.seed(tests / "resources/base/profile/test_pages.json", _json({"src": [_PAGE]}))
        _supply_strings(part, tree, tests)
        for file in part.part.files:
            part.anchor(tree.root / file)


def _declare_ability(part: PartWriter, tree: Tree, module: AgentModule) -> None:
    manifest, resources = module.folder / TEST / MANIFEST, module.folder / TEST / "resources/base"
    part.put(resources / "media/hmbridge_test_icon.svg", render("icon.svg"))
    part.put(resources / "element/hmbridge_color.json", _elements("color", {"hmbridge_test_window": "#FFFFFF"}))
    # An ability of the user's own keeps hvigor's runner switched off, and an edit to ours keeps ours declared.
    for text in ("srcEntry", _ABILITY_FILE, "hmbridge_test_"):
        if text not in tree.text(manifest):
            part.stay_if_mentioned(manifest, text)
    part.add_member(manifest, ("module",), "mainElement", _ABILITY["name"])
    part.add_member(manifest, ("module",), "pages", "$profile:test_pages")
    abilities = declared_test_abilities(tree, module.folder)
    if not abilities:
        part.add_named_item(manifest, ("module",), "abilities", _ABILITY)
    elif not abilities[0].get("srcEntry"):
        for key, value in _ABILITY.items():
            part.add_member(manifest, ("module", "abilities", 0), key, value)


def _supply_strings(part: PartWriter, tree: Tree, tests: Path) -> None:
    ours = tests / "resources/base/element/hmbridge_string.json"
    theirs = [path for path in tree.files(ours.parent) if path.suffix == ".json" and path != ours]
    defined = [string.get("name") for path in theirs for _, string in objects(tree.settings(path), "string")]
    manifest = tree.text(tests / MANIFEST)
    if missing := [name for name in _TEMPLATE_STRINGS if f"$string:{name}" in manifest and name not in defined]:
        part.put(ours, _elements("string", dict.fromkeys(missing, "Tests")))


def _elements(kind: str, values: dict[str, str]) -> str:
    return _json({kind: [{"name": name, "value": value} for name, value in values.items()]})


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"
