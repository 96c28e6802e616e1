"""The relay around ProbeAgent in one Deno process, reached with a bare `websockets` client and no hdc."""

import json
import queue
import re
import shutil
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from websockets.sync.client import connect

from hmbridge.relay import RUNNER, SYSTEM_ABILITY, SYSTEM_BUNDLE
from hmbridge_virtual import SAMPLE_APP
from hmbridge_virtual.build import build_packages
from hmbridge_virtual.process import AppProcess, Sandbox

BUNDLE = "org.hmbridge.probe"
AGENTS = {"entry": ["a", "b", "c", "d", "e", "greeter"], "feature": ["other"]}
DEADLINE_S = 20


def card(agent):
    skill = {"id": "s", "name": "s", "description": "s", "tags": ["s"]}
    words = dict.fromkeys(["name", "description", "category", "iconUrl"], "probe")
    modes = {"defaultInputModes": ["text"], "defaultOutputModes": ["text"]}
    return {"agentId": agent, "version": "1.0.0", "skills": [skill], **words, **modes}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())


def write_project(root):
    modules = [{"name": name, "srcPath": f"./{name}"} for name in AGENTS]
    write(root / "build-profile.json5", {"app": {"products": [{"name": "default"}]}, "modules": modules})
    write(root / "AppScope/app.json5", {"app": {"bundleName": BUNDLE, "versionName": "1.0.0"}})
    for name, agents in AGENTS.items():
        main = root / name / "src/main"
        metadata = [{"name": "ohos.extension.agent", "resource": "$profile:cards"}]
        probe = {"name": "Probe", "srcEntry": "./ets/Probe.ets", "type": "agent", "exported": True}
        manifest = {"name": name, "type": name, "deviceTypes": ["phone"]}
        write(main / "module.json5", {"module": manifest | {"extensionAbilities": [probe | {"metadata": metadata}]}})
        write(main / "resources/base/profile/cards.json", {"agentCards": [card(agent) for agent in agents]})
        write(main / "ets/Probe.ets", (Path(__file__).parent / "ProbeAgent.ets").read_text("utf-8"))
        for file in ["hvigorfile.ts", "build-profile.json5"]:
            shutil.copy(SAMPLE_APP / "entry" / file, root / name)
        write(root / name / "oh-package.json5", {"name": name})
    for file in ["hvigorfile.ts", "oh-package.json5"]:
        shutil.copy(SAMPLE_APP / file, root)


def install(folder, mode):
    write_project(folder / "project")
    apps = {}
    for number, package in enumerate(build_packages(folder / "project", folder / "built", mode)):
        with zipfile.ZipFile(package) as hap:
            manifest = json.loads(hap.read("module.json"))
            hap.extractall(folder / str(number))
        apps.setdefault(manifest["app"]["bundleName"], {})[manifest["module"]["name"]] = folder / str(number)
    return apps


def edited(apps, folder, pattern, old, new):
    """A copy of the installed apps, with `old` replaced in the files that match."""
    copies = {b: {m: shutil.copytree(hap, folder / b / m) for m, hap in haps.items()} for b, haps in apps.items()}
    files = [file for file in folder.rglob(pattern) if old.encode() in file.read_bytes()]
    assert files
    for file in files:
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
    return copies


def module_of(agent):
    return "feature" if agent in AGENTS["feature"] else "entry"


class Message(NamedTuple):
    kind: str
    raw: str
    seq: int
    phone_ns: int
    agent: str = ""
    watched: bool = False

    @property
    def code(self):
        assert self.kind == "error", self
        return json.loads(self.raw)["code"]


class Host:
    def __init__(self, websocket):
        self.websocket = websocket
        self.hello = json.loads(self.receive().raw)

    def send(self, op, payload="", agent="a"):
        self.websocket.send(json.dumps({"op": op, "agent": agent}) + "\n" + payload)

    def declare(self, agent, **changes):
        facts = {"id": agent, "bundle": BUNDLE, "module": module_of(agent), "ability": "Probe", "card": card(agent)}
        self.send("declare", json.dumps(facts | changes), agent)

    def receive(self):
        head, _, raw = self.websocket.recv(DEADLINE_S).partition("\n")
        return Message(raw=raw, **json.loads(head))

    def until(self, kind):
        messages = [self.receive()]
        while messages[-1].kind != kind:
            messages.append(self.receive())
        return messages

    def next(self, kind):
        return self.until(kind)[-1]

    def settle(self):
        """All that comes before the answer to a ping."""
        self.send("ping")
        return self.until("pong")[:-1]

    def ask(self, text, agent="a"):
        self.send("send", text, agent)
        return self.next("frame").raw


class Phone(ExitStack):
    def __init__(self, apps, scratch, mode, retail=False):
        super().__init__()
        self.mode = mode
        self.lines, self.exits, self.crashes, self.notes = (queue.SimpleQueue() for _ in range(4))
        self.process = AppProcess(
            apps,
            SYSTEM_BUNDLE if mode == "system" else BUNDLE,
            77,
            scratch=scratch,
            sandbox=Sandbox(),
            retail=retail,
            on_log=lambda level, domain, tag, text: (self.notes if tag == "probe" else self.lines).put(text),
            on_print=self.lines.put,
            on_exit=self.exits.put,
            on_crash=lambda *crash: self.crashes.put(crash),
        )
        self.callback(self.process.kill)
        self._spent = set()

    def launch(self, agents=("a",)):
        if self.mode == "hosted":
            self.process.run_test("entry_test", RUNNER, {})
        elif self.mode == "system":
            self.process.start_ability("entry", SYSTEM_ABILITY, {})
        else:
            for agent in agents:
                self.process.start_ability(module_of(agent), "Probe", {"ohos.agentruntime.params.AgentId": agent})
        return self

    def line(self, pattern):
        while not (found := re.search(pattern, self.lines.get(timeout=DEADLINE_S), re.DOTALL)):
            pass
        return found

    def announcement(self):
        pattern = rf"^HMBRIDGE_RELAY link=1 mode={self.mode} pid=77 port=(\d+) token=([0-9a-f]{{32}})$"
        while (found := self.line(pattern))[2] in self._spent:
            pass
        self._spent.add(found[2])
        return self.process.host_port(int(found[1])), found[2]

    def attach(self, announcement=None):
        port, token = announcement or self.announcement()
        headers = {"Authorization": f"Bearer {token}"}
        dialled = connect(f"ws://127.0.0.1:{port}", additional_headers=headers, proxy=None, close_timeout=0.2)
        host = Host(self.enter_context(dialled))
        for agent in [*AGENTS["entry"], *AGENTS["feature"]]:
            host.declare(agent)
        return host

    def noted(self, count):
        return [self.notes.get(timeout=DEADLINE_S) for _ in range(count)]

    def await_note(self, start):
        while not (note := self.noted(1)[0]).startswith(start):
            pass
        return note

    def xiaoyi(self, agent="a"):
        frames = queue.SimpleQueue()
        connection = self.process.xiaoyi_connect(module_of(agent), "Probe", agent, frames.put)
        return connection, lambda: frames.get(timeout=DEADLINE_S)

    def exit(self):
        return self.exits.get(timeout=DEADLINE_S)
