import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmbridge.app.install import plan_init
from hmbridge.app.lint import lint_path, lint_paths, waive
from hmbridge.app.lint_rules import LINT_RULES
from hmbridge.errors import UsageError
from hmbridge.relay import MARKER, SYSTEM_BUNDLE
from hmbridge_virtual import FLIGHT_APP, SAMPLE_APP
from hmbridge_virtual.build import build_packages
from tests.agents.builders import ABSENT, card, extension, hap, manifest, profile, project, skill, write, zipped

ROOT = Path(__file__).parents[3]
CARDS = "resources/base/profile/cards.json"
RELAY = f"code {MARKER} code".encode()
UI = {"name": "Card", "srcEntry": "./ets/Card.ets", "type": "agentUI", "exported": True}
INTERNET = [{"name": "ohos.permission.INTERNET"}]


def ui_source(base):
    return {"ets/Card.ets": f"// export default class A extends B\nexport default class C extends {base} {{}}"}


def rules(findings):
    return [finding.rule for finding in findings]


# For each rule, a project that breaks it: its manifest and its files.
BROKEN = {
    "no-agent": (manifest(extensionAbilities=ABSENT), {}),
    "extension-type": (manifest(extension(type="Agent")), {}),
    "agent-in-har": (manifest(type="har"), {}),
    "not-exported": (manifest(extension(exported=ABSENT)), {}),
    "ui-not-exported": (manifest(extension(), UI | {"exported": False}), ui_source("AgentUIExtensionAbility")),
    "source-missing": (None, {"ets/Agent.ets": None}),
    "ui-base-class": (manifest(extension(), UI), ui_source("UIExtensionAbility")),
    "metadata-name": (manifest(extension(metadata=ABSENT)), {}),
    "profile-missing": (None, {CARDS: None}),
    "profile-folder": (None, {CARDS: None, f"{CARDS}5": profile()}),
    "profile-unreadable": (None, {CARDS: "{'agentCards': []}"}),
    "no-agent-cards": (None, {CARDS: json.dumps(card())}),
    "card-dropped": (None, {CARDS: profile(card(name="字" * 22))}),
    "skill-dropped": (None, {CARDS: profile(card(skills=[skill(), skill(tags=[])]))}),
    "value-ignored": (None, {CARDS: profile(card(extension="v1"))}),
    "duplicate-agent": (manifest(extension(), extension(name="Second")), {}),
    "duplicate-skill": (None, {CARDS: profile(card(skills=[skill(), skill()]))}),
    "too-many-skills": (None, {CARDS: profile(card(skills=[skill(id=str(n)) for n in range(101)]))}),
    "too-many-cards": (None, {CARDS: profile(*(card(agentId=str(n)) for n in range(1001)))}),
    "version-not-semver": (None, {CARDS: profile(card(version="1.0"))}),
    "internet-from-relay": (None, {"../ohosTest/ets/hmbridge/Link.ets": ""}),
    "relay-in-release": (manifest(extension(srcEntry="./ets/hmbridge/TappedAgent.ets")), {}),
}


@pytest.mark.parametrize("rule", LINT_RULES)
def test_each_rule_finds_its_mistake_and_no_other(tmp_path, rule):
    findings = lint_path(project(tmp_path, *BROKEN[rule]))
    assert rules(findings) == ["profile-missing"] * (rule == "profile-folder") + [rule]
    assert Path(findings[-1].file).is_file()


def test_a_sound_project_package_and_card_get_no_finding(tmp_path):
    root = project(tmp_path)
    main = root / "entry/src/main"
    assert lint_paths([root, main / "module.json5", main / CARDS, write(root / "a.HAP", hap())]) == []


@pytest.mark.parametrize(
    "sample", [SAMPLE_APP, FLIGHT_APP, ROOT / "tests/agents/faulty_app"], ids=lambda path: path.name
)
def test_our_projects_get_no_finding_with_the_relay_in_them(tmp_path, sample):
    root = shutil.copytree(sample, tmp_path / "app")
    plan_init(root, ["hosted", "extension"]).apply()
    assert lint_path(root) == []
    assert lint_paths(build_packages(root, tmp_path / "debug")) == []
    assert lint_paths(build_packages(root, tmp_path / "release", "extension", release=True)) == []


def test_one_run_finds_all_the_mistakes_of_the_tasks_send_article(tmp_path):
    misnamed = extension(metadata=[{"name": "ohos.agent.agent_config", "resource": "$profile:agent_config"}])
    by_its_table = {"agentId": "flight-agent", "name": "n", "description": "d"}
    misplaced = {"resources/agent_config/agent_config.json": profile(card(category=ABSENT), by_its_table)}
    root = project(tmp_path, manifest(misnamed, UI), misplaced | ui_source("UIExtensionAbility"))
    findings = lint_path(root)
    assert rules(findings[:4]) == ["metadata-name", "profile-missing", "ui-base-class", "profile-folder"]
    assert [(finding.rule, finding.agent, finding.message.split()[0]) for finding in findings[4:]] == [
        ("card-dropped", "parcel-agent", "category"),
        *(
            ("card-dropped", "flight-agent", key)
            for key in ("version", "iconUrl", "category", "defaultInputModes", "defaultOutputModes", "skills")
        ),
    ]
    lines = Path(findings[0].file).read_text().splitlines()
    assert "ohos.agent.agent_config" in lines[findings[0].line - 1]
    assert rules(lint_path(Path(findings[3].file)))[:2] == ["profile-folder", "card-dropped"]


@pytest.mark.parametrize(
    ("source", "warns"),
    [
        ("// 卡片\r\nexport default class C extends UIExtensionAbility {}".encode("gbk"), True),
        ("export default class C extends UIExtensionAbility {}".encode("utf-8-sig"), True),
        ("class C extends UIExtensionAbility {}\nexport default C;", True),
        ("class B extends UIExtensionAbility {}\nclass C extends AgentUIExtensionAbility {}\nexport default C", False),
    ],
    ids=range(4),
)
def test_finds_the_base_of_the_exported_class(tmp_path, source, warns):
    root = project(tmp_path, manifest(extension(), UI), {"ets/Card.ets": source})
    assert rules(lint_path(root)) == ["ui-base-class"] * warns


@pytest.mark.parametrize("folder", ["profile", "rawfile/profile", "base/element"])
def test_a_card_file_outside_base_profile_is_misplaced(tmp_path, folder):
    (finding,) = lint_path(write(tmp_path / f"entry/src/main/resources/{folder}/cards.json", profile()))
    assert finding.message.startswith(f"The cards are in resources/{folder}/cards.json.")


def test_checks_the_cards_behind_a_misnamed_entry_in_a_package(tmp_path):
    misnamed = extension(metadata=[{"name": "agent", "resource": "$profile:cards"}])
    inner = hap(manifest(misnamed), cards=profile(card(name="")))
    path = write(tmp_path / "a.app", zipped({"entry.hap": inner}))
    assert [(finding.rule, finding.file, finding.line) for finding in lint_path(path)] == [
        ("metadata-name", f"{path}!entry.hap!module.json", None),
        ("card-dropped", f"{path}!entry.hap!{CARDS}", 5),
    ]


@pytest.mark.parametrize(
    ("package", "fails"),
    [
        (hap(code=RELAY, debug=False), True),
        (hap(code=RELAY, buildMode="release"), True),
        (zipped({"entry.hap": hap(code=RELAY, debug=False)}), True),
        (hap(code=RELAY), False),
        (hap(debug=False), False),
        (hap(code=RELAY, debug=False, bundleName=SYSTEM_BUNDLE), False),
    ],
    ids=range(6),
)
def test_fails_a_release_that_holds_the_relay_whatever_is_waived(tmp_path, package, fails):
    findings = waive(lint_path(write(tmp_path / "a.hap", package)), {"relay-in-release": "we like it"})
    assert [(finding.rule, finding.fails) for finding in findings] == [("relay-in-release", True)] * fails


@pytest.mark.parametrize(("own", "test_code", "warns"), [([], RELAY, True), (INTERNET, RELAY, False), ([], b"", False)])
def test_sees_who_requests_internet_across_packages(tmp_path, own, test_code, warns):
    tests = manifest(name="entry_test", type="feature", extensionAbilities=ABSENT, requestPermissions=INTERNET)
    app = write(tmp_path / "app.hap", hap(manifest(requestPermissions=own)))
    findings = lint_paths([app, write(tmp_path / "test.hap", hap(tests, code=test_code))])
    assert rules(findings) == ["internet-from-relay"] * warns


@pytest.mark.parametrize(("listed", "used"), [(True, True), (True, False), (False, True)])
def test_a_har_gives_internet_only_to_an_app_that_depends_on_it(tmp_path, listed, used):
    root = project(tmp_path, *BROKEN["internet-from-relay"])
    har = {"name": "net", "type": "har", "requestPermissions": INTERNET}
    write(root / "net/src/main/module.json5", json.dumps({"module": har}))
    write(root / "build-profile.json5", json.dumps({"modules": [{"srcPath": "entry"}] + [{"srcPath": "net"}] * listed}))
    write(root / "entry/oh-package.json5", json.dumps({"dependencies": {"net": "file:../net"} if used else {}}))
    assert rules(lint_path(root)) == ["internet-from-relay"] * (not used)


def with_targets(root, **directories):
    """Each target goes into a product of its name."""
    listed = [{"name": name, "applyToProducts": [name]} for name in directories]
    write(root / "build-profile.json5", json.dumps({"modules": [{"srcPath": "./entry", "targets": listed}]}))
    targets = [{"name": name, "resource": {"directories": places}} for name, places in directories.items()]
    write(root / "entry/build-profile.json5", json.dumps({"targets": targets}))
    return root


def test_checks_the_cards_that_each_target_packs(tmp_path):
    files = {"vip/base/profile/cards.json": profile(card(name="")), CARDS: profile(card(version="1"))}
    root = project(tmp_path, None, files | {"free/base/profile/cards.json": profile()})
    free, vip, usual = "./src/main/free", ".\\src\\main\\vip", "./src/main/resources"
    assert lint_path(with_targets(root, default=[free, usual])) == []
    findings = lint_path(with_targets(root, vip=[vip, usual], default=[], again=[usual, vip], bare=["./src/bare"]))
    assert rules(findings) == ["version-not-semver", "card-dropped", "profile-missing"]
    assert Path(findings[1].file) == root / "entry/src/main/vip/base/profile/cards.json"
    assert "the target bare has no such profile" in findings[2].message
    assert rules(lint_path(with_targets(root, default=["./src/bare"]))) == ["profile-missing"]


@pytest.mark.parametrize(("kind", "found"), [("har", []), ("shared", ["profile-missing"])])
def test_cards_may_come_from_a_har_that_the_module_depends_on(tmp_path, kind, found):
    root = project(tmp_path, None, {CARDS: None})
    for name, uses in {"entry": "near", "near": "far", "far": "near"}.items():
        write(root / name / "oh-package.json5", json.dumps({"dependencies": {uses: f"file:../{uses}", "x": "^1.0"}}))
    write(root / "near/src/main/module.json5", "{module: {name: 'near', type: 'har'}}")
    write(root / "far/src/main/module.json5", json.dumps({"module": {"name": "far", "type": kind}}))
    write(root / "far/src/main" / CARDS, profile())
    assert rules(lint_path(root)) == found


@pytest.mark.parametrize(
    ("changes", "clash"),
    [
        ({"type": "entry"}, False),
        ({"type": "feature", "deviceTypes": ["2in1"]}, False),
        ({"type": "feature", "deviceTypes": ["default"]}, True),
        ({"type": "feature", "deviceTypes": ABSENT}, True),
    ],
    ids=str,
)
def test_an_agent_id_clashes_only_between_modules_of_one_phone(tmp_path, changes, clash):
    path = write(tmp_path / "a.app", zipped({"a.hap": hap(), "b.hap": hap(manifest(name="other", **changes))}))
    assert rules(lint_path(path)) == ["duplicate-agent"] * clash


def test_a_module_for_another_device_does_not_hide_a_clash(tmp_path):
    pc = manifest(name="pc", deviceTypes=["2in1"])
    haps = {"a.hap": hap(), "b.hap": hap(pc), "c.hap": hap(manifest(name="more", type="feature"))}
    (finding,) = lint_path(write(tmp_path / "a.app", zipped(haps)))
    assert finding.rule == "duplicate-agent"
    assert "earlier one of entry/" in finding.message


@pytest.mark.parametrize(("products", "clash"), [(["paid"], False), (["paid", "default"], True), ([], True)])
def test_an_agent_id_clashes_only_within_a_product(tmp_path, products, clash):
    other = shutil.copytree(project(tmp_path) / "entry", tmp_path / "other")
    write(other / "src/main/module.json5", json.dumps({"module": manifest(name="other", type="feature")}))
    modules = [
        {"srcPath": folder, "targets": [{"name": "default", "applyToProducts": listed}]}
        for folder, listed in (("entry", ["default"]), ("other", products))
    ]
    write(tmp_path / "build-profile.json5", json.dumps({"modules": modules}))
    assert rules(lint_path(tmp_path)) == ["duplicate-agent"] * clash


def test_two_builds_of_one_module_are_not_duplicates_of_each_other(tmp_path):
    stale = hap(cards=profile(card(version="1")))
    (finding,) = lint_paths([write(tmp_path / "signed.hap", hap()), write(tmp_path / "unsigned.hap", stale)])
    assert (finding.rule, "unsigned.hap" in finding.file) == ("version-not-semver", True)


@pytest.mark.parametrize("data", [profile()[:-20], b"[" * 100_000, b" " * (2 << 20), b"\x89PNG\xff"], ids=range(4))
def test_refuses_a_card_file_that_is_no_json_at_all(tmp_path, data):
    with pytest.raises(UsageError, match=r"cards\.json"):
        lint_path(write(tmp_path / "cards.json", data))


JUNK = st.sampled_from([None, 7, "", "\0", "x" * 5000, [], [None], [{}], {}, [{"name": [], "resource": {}}]])


@given(st.sampled_from([*extension(), "extensionAbilities", "deviceTypes", "abilities", "requestPermissions"]), JUNK)
def test_a_manifest_of_any_shape_gives_findings(tmp_path, key, junk):
    declared = manifest(extension(**{key: junk})) if key in extension() else manifest(**{key: junk})
    root = project(tmp_path, declared, {"ets/hmbridge/Link.ets": ""})
    assert set(rules(lint_paths([root, write(root / "a.hap", hap(declared))]))) <= set(LINT_RULES)


@given(JUNK.filter(lambda junk: len(str(junk)) < 255), st.booleans())
def test_build_settings_of_any_shape_give_findings(tmp_path, junk, nested):
    root = project(tmp_path)
    target = {"name": "default", "applyToProducts": junk, "resource": {"directories": [junk]} if nested else junk}
    write(root / "build-profile.json5", json.dumps({"modules": [{"srcPath": "entry", "targets": [target, junk]}]}))
    write(root / "entry/build-profile.json5", json.dumps({"targets": [target, {"name": junk}]}))
    write(root / "entry/oh-package.json5", json.dumps({"dependencies": {"a": junk} if nested else junk}))
    assert set(rules(lint_path(root))) <= {"profile-missing"}


def test_the_docs_list_every_rule():
    page = (ROOT / "docs/lint.md").read_text(encoding="utf-8")
    rows = [
        f"| `{rule.id}` | {rule.severity} | {rule.symptom} | {rule.fix} | {rule.source} |"
        for rule in LINT_RULES.values()
    ]
    assert re.findall(r"^\| `[a-z-]+` \| (?:error|warning) .*", page, re.MULTILINE) == rows
