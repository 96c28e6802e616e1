"""DevEco projects of different shapes, as files to write."""

import json

from hmbridge.app.install import plan_init

ALL_MODES = ("hosted", "extension", "system")
TESTS = "entry/src/ohosTest"
SUITES = "export default function testsuite(): void {\n}\n"
HVIGORFILE = (
    "import { hapTasks } from '@ohos/hvigor-ohos-plugin';\n\nexport default { system: hapTasks, plugins: [] }\n"
)
AGENT = """\
import { AgentExtensionAbility, common } from '@kit.AbilityKit';

export default class Echo extends AgentExtensionAbility {
  onData(proxy: common.AgentHostProxy, data: string): void {
    proxy.sendData(data);
  }
}
"""


def pretty(value):
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def card(agent_id, examples):
    skill = {"id": "talk", "name": "Talk", "description": "Talks", "tags": ["talk"], "examples": examples}
    return {
        "agentId": agent_id,
        "name": agent_id,
        "description": "An agent",
        "category": "test",
        "iconUrl": "https://example.com/icon.png",
        "version": "1.0.0",
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": [skill],
    }


def module(name, kind="entry", agents=("Echo",), *, folder=None, examples=("你好",), dependencies=None, **manifest):
    folder = folder or name
    extensions = [
        {
            "name": agent,
            "type": "agent",
            "srcEntry": f"./ets/agents/{agent}.ets",
            "metadata": [{"name": "ohos.extension.agent", "resource": f"$profile:{agent.lower()}"}],
        }
        for agent in agents
    ]
    declared = {"name": name, "type": kind, "deviceTypes": ["phone"], "extensionAbilities": extensions, **manifest}
    files = {
        "build-profile.json5": pretty({"apiType": "stageMode", "targets": [{"name": "default"}, {"name": "ohosTest"}]}),
        "hvigorfile.ts": HVIGORFILE,
        "oh-package.json5": pretty({"name": name, "main": "Index.ets", "dependencies": dependencies or {}}),
        "src/main/module.json5": pretty({"module": declared}),
    }
    for agent in agents:
        files[f"src/main/ets/agents/{agent}.ets"] = AGENT
        cards = {"agentCards": [card(agent.lower(), list(examples))]}
        files[f"src/main/resources/base/profile/{agent.lower()}.json"] = pretty(cards)
    return {f"{folder}/{path}": text for path, text in files.items()}


def project(*folders, product="default"):
    targets = [{"name": "default", "applyToProducts": [product]}]
    modules = [{"name": folder.split("/")[-1], "srcPath": f"./{folder}", "targets": targets} for folder in folders]
    products = [{"name": product, "compatibleSdkVersion": "6.1.1(24)"}]
    return {
        "build-profile.json5": pretty({"app": {"products": products}, "modules": modules}),
        "AppScope/app.json5": pretty({"app": {"bundleName": "com.example.shapes", "versionName": "1.0.0"}}),
    }


def ohos_test(**manifest):
    return {
        f"{TESTS}/module.json5": pretty({"module": {"name": "entry_test", "type": "feature", **manifest}}),
        f"{TESTS}/ets/test/List.test.ets": SUITES,
    }


NEW = project("entry") | module("entry") | ohos_test()

NO_TESTS = project("entry") | module("entry") | {"entry/build-profile.json5": "{apiType:'stageMode'}"}

OWN_RUNNER = NEW | {
    f"{TESTS}/ets/testrunner/OpenHarmonyTestRunner.ts": "export default class OpenHarmonyTestRunner {}\n",
    f"{TESTS}/ets/testability/TestAbility.ets": "export default class TestAbility {}\n",
    f"{TESTS}/module.json5": """\
/* Licence { not JSON ] */
{
    module: { // the test module
        name: 'checks',
        type: 'feature',
        abilities: [{name: 'TestAbility', srcEntry: './ets/testability/TestAbility.ets',},],
        requestPermissions: [
            {name: 'ohos.permission.VIBRATE'}, // for the "buzz" test, see http://example.com/]
            // {name: 'ohos.permission.INTERNET'},
        ],
    },
}
""",
}

OLD_CAPITALS = {name.replace("testrunner/", "TestRunner/"): text for name, text in OWN_RUNNER.items()}

SAVED_ON_WINDOWS = {
    name: ("\ufeff" if name.endswith((".json5", ".ts")) else "")
    + text.replace("  ", "\t").strip().replace("\n", "\r\n")
    for name, text in (NEW | {"entry/build-profile.json5": pretty({"targets": [{"name": "default"}]})}).items()
}

TEMPLATE_NAMES = NEW | ohos_test(
    description="$string:module_test_desc",
    pages="$profile:test_pages",
    abilities=[{"name": "TestAbility", "label": "$string:TestAbility_label"}],
)

MANY_MODULES = (
    project("entry", "features/trips", "words", "money", product="beta")
    | module("entry", agents=("Echo", "Parrot"), dependencies={"words": "file:../words", "money": "../money"})
    | module("trips", "feature", ("Trips",), folder="features/trips")
    | module("words", "har", (), requestPermissions=[{"name": "ohos.permission.VIBRATE"}])
    | module("money", "shared", ())
    | ohos_test()
    | {
        "entry/src/main/ets/agents/Parrot.ets": "import { WORD } from 'words';\nimport { FARE } from 'money';\n"
        + AGENT,
        "words/Index.ets": "export { WORD } from './src/main/ets/Word';\n",
        "words/src/main/ets/Word.ets": "export const WORD = 'hello';\n",
        "words/src/main/ets/Unused.ets": "export const UNUSED = 1;\n",
        "money/Index.ets": "export const FARE = 12;\n",
    }
)

SHAPES = {
    "new": NEW,
    "no-tests": NO_TESTS,
    "own-runner": OWN_RUNNER,
    "old-capitals": OLD_CAPITALS,
    "saved-on-windows": SAVED_ON_WINDOWS,
    "template-names": TEMPLATE_NAMES,
    "many-modules": MANY_MODULES,
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def initialised(root, files, modes=("hosted",)):
    plan_init(write(root, files), modes).apply()
    return root


def snapshot(root):
    """Every file's bytes, and None for every folder."""
    return {
        path.relative_to(root).as_posix(): path.read_bytes() if path.is_file() else None for path in root.rglob("*")
    }


def edit(path, old, new):
    data = path.read_bytes()
    assert old.encode() in data
    path.write_bytes(data.replace(old.encode(), new.encode(), 1))
