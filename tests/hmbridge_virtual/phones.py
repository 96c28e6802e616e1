"""Helpers for the tests of the virtual phone."""

import json
import socket
import time
import zipfile
from contextlib import contextmanager

BUNDLE = "com.example.demo"


def make_hap(path, *, bundle=BUNDLE, module=None, version=1000000, debug=True, files=None):
    manifest = {
        "app": {"bundleName": bundle, "versionCode": version, "versionName": "1.0.0", "debug": debug},
        "module": module or {"name": "entry", "type": "entry", "abilities": [{"name": "EntryAbility"}]},
    }
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("module.json", json.dumps(manifest))
        for name, text in (files or {}).items():
            archive.writestr(name, text)
    return path


def make_runner_hap(path, on_run, imports=""):
    """A test HAP whose runner, Probe, has `on_run` as the body of onRun, with `delegator` at hand."""
    source = f"""
        import {{ abilityDelegatorRegistry }} from '@kit.TestKit';
        {imports}
        export default class Probe {{
          onPrepare() {{}}
          async onRun() {{ const delegator = abilityDelegatorRegistry.getAbilityDelegator(); {on_run} }}
        }}
    """
    layout = {"imports": {}, "root": "sources", "runners": {"Probe": "sources/Probe.ets"}}
    files = {"virtual.json": json.dumps(layout), "sources/Probe.ets": source}
    return make_hap(path, module={"name": "entry_test", "type": "feature"}, files=files)


def frame(payload):
    return len(payload).to_bytes(4) + payload


@contextmanager
def channel(port, key, command):
    """A raw connection to the server, as a file of what follows its greeting."""
    with socket.create_connection(("127.0.0.1", port), 10) as connection, connection.makefile("rb") as replies:
        greeting = replies.read(48)
        connection.sendall(frame(greeting[4:16] + key.ljust(32, b"\0")) + frame(command + b"\0"))
        yield replies


def read_frame(replies):
    return replies.read(int.from_bytes(replies.read(4)))


def ask(port, key, command):
    with channel(port, key, command) as replies:
        return b"".join(iter(lambda: read_frame(replies), b""))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value
