"""A project folder set up as a lab's would be, with built packages, whose hdc server is a virtual lab.

Runs in it take the hardware path: they are not told that the phones are virtual.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from xmlrpc.server import SimpleXMLRPCServer

import tomlkit

from hmbridge.config_file import load_config
from hmbridge_virtual import VirtualLab
from hmbridge_virtual.build import build_packages

FAULTY_APP = Path(__file__).parent / "agents" / "faulty_app"
FAULTY_BUNDLE = "org.hmbridge.test.faulty"

# Lets a test inside a run do something to a phone: `harm(phone, "unplug")`, `harm(phone, "locked", True)`.
_CONFTEST = """
import os, xmlrpc.client
import pytest

@pytest.fixture
def harm():
    return lambda phone, *what: xmlrpc.client.ServerProxy(os.environ["RIG"]).harm(phone.serial, *what)
"""


@dataclass
class Outcome:
    status: int
    output: str
    folder: Path

    @property
    def results(self):
        return json.loads((self.folder / "results.json").read_text("utf-8"))

    @property
    def tests(self):
        return {test["id"].partition("::")[2]: test for test in self.results["tests"]}

    @property
    def outcomes(self):
        return {name: test["outcome"] for name, test in self.tests.items()}

    @property
    def notes(self):
        return "\n".join(note["text"] for note in self.results["notes"])


def run(module, *arguments, cwd, env=(), timeout=150):
    """`module` is "pytest" or "hmbridge"."""
    done = subprocess.run(
        command(module, *arguments),
        cwd=cwd,
        env=environment(env),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=timeout,
        check=False,
    )
    return done.returncode, done.stdout


def command(module, *arguments):
    return [sys.executable, "-m", {"hmbridge": "hmbridge_cli"}.get(module, module), *map(str, arguments)]


def environment(extra=()):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return inherited | {"PYTHONUTF8": "1", "COLUMNS": "200"} | dict(extra)


class Rig(ExitStack):
    def __init__(self, folder, app=FAULTY_APP, *, phones=1, mode="hosted", settings=None, **lab_options):
        super().__init__()
        self.folder = folder
        self.lab = self.enter_context(VirtualLab(phones, **lab_options))
        self.phones = self.lab.phones
        self.packages = build_packages(app, folder / "built", mode)
        self.runs = 0
        self._settings = {
            "app": {"packages": ["built/**/*.hap"], "mode": mode},
            "hdc": {"host": "127.0.0.1", "port": self.lab.port, "start_server": False},
            "lab": {"leases": "leases", "wait_s": 20, "reconnect_s": 2},
        }
        if app == FAULTY_APP:
            self._settings["app"]["agent"] = "faulty-agent"
        self.configure(**(settings or {}))
        self.env = {"RIG": self._serve_harm()}
        (folder / "conftest.py").write_text(_CONFTEST, "utf-8")
        (folder / "pytest.ini").write_text("[pytest]\n", "utf-8")

    def configure(self, **tables):
        for name, table in tables.items():
            merged = self._settings.get(name, {}) | table if isinstance(table, dict) else table
            self._settings[name] = (
                {k: v for k, v in merged.items() if v is not None} if isinstance(merged, dict) else merged
            )
        (self.folder / "hmbridge.toml").write_text(tomlkit.dumps(self._settings), "utf-8")

    @property
    def config(self):
        return load_config(self.folder)

    def write_tests(self, source):
        (self.folder / "test_it.py").write_text(dedent(source), "utf-8")

    def pytest(self, source, *arguments):
        self.write_tests(source)
        out = self.next_out()
        return Outcome(*run("pytest", f"--hm-out={out}", *arguments, cwd=self.folder, env=self.env), out)

    def hmbridge_test(self, *arguments, **limits):
        out = self.next_out()
        return Outcome(*run("hmbridge", "test", "--out", out, *arguments, cwd=self.folder, env=self.env, **limits), out)

    def next_out(self):
        self.runs += 1
        return self.folder / f"结果 {self.runs}"

    def left_behind(self):
        """Whatever a run should have put back and has not."""
        hdc, left = self.lab.hdc(), []
        if "tcp:" in (forwards := hdc.server.ask("fport ls")):
            left.append(forwards)
        for phone in self.phones:
            left += [
                line
                for line in hdc.device(phone.serial).shell("ps -A -w -o pid,s,args").text.splitlines()
                if "org." in line
            ]
            if phone.screen_timeout_ms is not None:
                left.append(f"{phone.serial} is kept awake")
        return left + [path.name for path in (self.folder / "leases").glob("*.json")]

    def _serve_harm(self):
        def harm(serial, name, *values):
            phone = next(phone for phone in self.phones if phone.serial == serial)
            if callable(action := getattr(phone, name, None) or getattr(self.lab, name, None)):
                action(*values)
            else:
                setattr(phone, name, *values)
            return True

        server = self.enter_context(SimpleXMLRPCServer(("127.0.0.1", 0), logRequests=False))
        server.register_function(harm)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        self.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_address[1]}"
