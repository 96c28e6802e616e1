"""Reaching a server: mute, foreign, absent and distant ones, and the hdc program."""

import json
import math
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from hdc_wrappers import BadArgument, Device, Hdc, HdcNotFound, HdcTimeout, NoDevice, ServerError, find_program
from hdc_wrappers import server as server_module
from hdc_wrappers.channel import Deadline
from hdc_wrappers.program import start_server
from hdc_wrappers.server import Server
from tests.hdc_wrappers.fakes import GREETING, SERIAL, Listener, ScriptedServer, frame, free_port, make_program

RECORDER = """
import json, os, pathlib, sys
pathlib.Path(__file__).with_name("call").write_text(json.dumps([sys.argv[1:], os.environ.get("OHOS_HDC_SERVER_PORT")]))
print("FileTransfer finish, Size:0")
"""


@pytest.fixture
def no_program(tmp_path, monkeypatch):
    """A computer on which no hdc is installed."""
    for name in ("HDC_PROGRAM", "DEVECO_SDK_HOME", "OHOS_BASE_SDK_HOME", "OHOS_SDK_HOME", "HOS_SDK_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("PATH", "HOME", "USERPROFILE", "PROGRAMFILES"):
        monkeypatch.setenv(name, str(tmp_path))
    glob = Path.glob
    monkeypatch.setattr(
        Path, "glob", lambda path, pattern: glob(path, pattern) if path.is_relative_to(tmp_path) else []
    )


def client_of(listener):
    return Hdc("127.0.0.1", listener.port, start_server=False)


@pytest.mark.parametrize("says", [b"", frame(GREETING)[:20], frame(GREETING)])
def test_a_mute_server_times_out(says):
    def mute(connection):
        connection.sendall(says)
        listener.closing.wait()

    with Listener(mute) as listener, pytest.raises(HdcTimeout, match=r"server at .* did not answer .* in 0.1 s"):
        client_of(listener).targets(timeout=0.1)


@pytest.mark.parametrize("says", [b"", b"HTTP/1.1 400 Bad Request\r\n", frame(b"hello, this is not hdc")])
def test_another_program_on_the_port(says):
    with Listener(lambda connection: connection.sendall(says)) as listener, pytest.raises(ServerError, match="port"):
        client_of(listener).targets()


def test_a_server_that_dies_before_its_list_is_not_an_empty_list(server):
    server.on("", [])
    for call in (server.hdc.targets, server.hdc.version):
        with pytest.raises(ServerError):
            call()


def test_the_computers_own_serial_ports_are_not_phones(server):
    idle = "COM1\t\tUART\tReady\tunknown...\n/dev/cu.Bluetooth-Incoming-Port\t\tUART\tReady\tunknown...\n"
    server.on("list targets", [idle])
    with pytest.raises(NoDevice, match="No phone is attached"):
        server.hdc.device()
    server.on("list targets", [f"{idle}COM5,115200\t\tUART\tConnected\tlocalhost\n"])
    assert [target.serial for target in server.hdc.targets()] == ["COM5,115200"]


def test_a_trickle_does_not_extend_the_deadline(server):
    def trickle(call):
        while not server.closing.wait(0.01):
            call.send(".")

    server.on("", trickle)
    for call in (lambda: server.hdc.targets(0.1), lambda: server.phone.shell("true", 0.1)):
        with pytest.raises(HdcTimeout):
            call()


def test_no_time_limit(server):
    server.on_shell("true", "")
    assert server.phone.shell("true", math.inf).status == 0


def test_trace_gets_one_line_a_command(server):
    lines = []
    server.on_shell("", "")
    Device(Hdc(port=server.port, trace=lines.append), SERIAL).shell("echo a\necho b")
    assert lines == [f"{SERIAL}: echo a\\necho b"]


@pytest.mark.parametrize(("value", "port"), [("", 8710), ("9123", 9123), (" 9123 ", 9123)])
def test_port_from_the_environment(monkeypatch, value, port):
    monkeypatch.setenv("OHOS_HDC_SERVER_PORT", value)
    assert (Hdc().port, Hdc(port=7).port) == (port, 7)


@pytest.mark.parametrize("value", ["abc", "0", "70000"])
def test_a_bad_port_in_the_environment(monkeypatch, value):
    monkeypatch.setenv("OHOS_HDC_SERVER_PORT", value)
    with pytest.raises(BadArgument, match="OHOS_HDC_SERVER_PORT"):
        Hdc()


def test_no_server_and_no_program(no_program):
    with pytest.raises(HdcNotFound, match="DevEco Studio"):
        Hdc(port=free_port()).targets()


def test_an_absent_server_is_started_on_our_port(tmp_path):
    port, program, started = free_port(), make_program(tmp_path, RECORDER), []

    def come_up():
        while not (tmp_path / "call").exists():
            threading.Event().wait(0.01)
        started.append(ScriptedServer(port))

    threading.Thread(target=come_up, daemon=True).start()
    assert "Unknown command" in Hdc(port=port, program=program).server.ask("version")
    with started[0]:
        assert json.loads((tmp_path / "call").read_text()) == [["start"], str(port)]


@pytest.mark.skipif(sys.platform == "win32", reason="sessions are POSIX")
def test_a_started_server_is_out_of_reach_of_our_ctrl_c(tmp_path):
    program = make_program(tmp_path, "import os; open(__file__ + '.session', 'w').write(str(os.getsid(0)))")
    start_server(program, free_port(), Deadline(10))
    assert int((tmp_path / "hdc.py.session").read_text()) != os.getsid(0)


def test_a_server_that_will_not_start(tmp_path, monkeypatch):
    monkeypatch.setattr(server_module, "_START_TIMEOUT", 0.1)
    with pytest.raises(ServerError, match="another port"):
        Hdc(port=free_port(), program=make_program(tmp_path, "")).targets()


def test_a_program_that_hangs(tmp_path):
    with pytest.raises(HdcTimeout):
        Hdc(port=free_port(), program=make_program(tmp_path, "import time; time.sleep(5)")).targets(0.2)


@pytest.mark.parametrize("distant", [False, True])
def test_no_server_is_started_when_forbidden_or_elsewhere(tmp_path, monkeypatch, distant):
    monkeypatch.setattr(Server, "is_local", not distant)
    with pytest.raises(ServerError, match="Cannot reach"):
        Hdc(port=free_port(), program=make_program(tmp_path, RECORDER), start_server=distant).targets()
    assert not (tmp_path / "call").exists()


def test_which_hosts_are_local():
    hosts = [None, "localhost", "127.0.0.1", "::1", "192.0.2.1", "lab.example"]
    assert [Hdc(host, 1).server.is_local for host in hosts] == [True] * 4 + [False] * 2


@pytest.mark.parametrize("tunnelled", [False, True])
def test_files_go_through_the_program_when_the_server_cannot_open_them(server, tmp_path, monkeypatch, tunnelled):
    monkeypatch.setattr(Server, "is_local", tunnelled)
    program = make_program(tmp_path, RECORDER)
    sent = str(make_program(tmp_path / "build", "").resolve())
    server.on("file send", [f"[Fail]Error opening file: no such file or directory, path:{sent}\r\n"])
    Device(Hdc(port=server.port, program=program), SERIAL).push(sent, "/data/a")
    arguments = ["-p", "-s", f"127.0.0.1:{server.port}", "-t", SERIAL, "file", "send", sent, "/data/a"]
    assert json.loads((tmp_path / "call").read_text())[0] == arguments


def test_the_program_is_found_by_setting_then_path_then_sdk(no_program, tmp_path, monkeypatch):
    at_home = make_program(tmp_path / "command-line-tools/sdk/default/openharmony/toolchains", "")
    assert find_program() == at_home
    newest = [make_program(tmp_path / f"my sdk/{level}/toolchains", "") for level in (9, 12)][-1]
    monkeypatch.setenv("OHOS_BASE_SDK_HOME", str(tmp_path / "my sdk"))
    assert find_program() == newest
    assert make_program(tmp_path, "") == find_program()
    monkeypatch.setenv("HDC_PROGRAM", str(at_home.parent))
    assert (find_program(), find_program(newest)) == (at_home, newest)
    assert find_program(newest.with_suffix("")) == newest
    with pytest.raises(HdcNotFound, match="nowhere"):
        find_program(tmp_path / "nowhere")


@pytest.mark.parametrize(
    ("platform", "sdk"),
    [("win32", "Huawei/DevEco Studio/sdk"), ("darwin", "Applications/DevEco-Studio.app/Contents/sdk")],
)
def test_deveco_studios_usual_folders(no_program, tmp_path, monkeypatch, platform, sdk):
    program = make_program(tmp_path / sdk / "default/openharmony/toolchains", "")
    monkeypatch.setattr("hdc_wrappers.program.sys", type("System", (), {"platform": platform}))
    assert find_program() == program


def test_importing_is_light():
    code = (
        "import sys, hdc_wrappers; print({'hmbridge', 'serial', 'pexpect', 'hdc_wrappers.packages'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
