"""The whole client against a phone, real or not: see conftest.py. Nothing here needs root or changes an app unasked."""

import os
import random
import re
import secrets
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from hdc_wrappers import (
    AppError,
    CommandFailed,
    Device,
    DeviceLost,
    DeviceUnavailable,
    Hdc,
    HdcTimeout,
    install_script,
    read_package,
    transfer,
)
from hdc_wrappers.forwarding import parse_rules
from hdc_wrappers.server import Server
from tests.hdc_wrappers.fakes import Listener, Proxy, eventually, free_port, make_package

REAL = "HDC_TEST_SERVER" in os.environ
real_only = pytest.mark.skipif(not REAL, reason="needs HDC_TEST_SERVER")


def sleeper():
    """A command that no other process on the phone runs. Without env, a phone's mksh would sleep by itself."""
    return f"env sleep 20.{secrets.randbelow(10**6)}"


def running(phone, command):
    listed = phone.shell("ps -A -w -o args").check().text.splitlines()
    return command.removeprefix("env ") in map(str.strip, listed)


def rules(phone):
    return parse_rules(phone.hdc.server.ask("fport ls"))


def test_is_listed_and_usable(phone):
    assert phone in phone.hdc.usable()
    assert phone.hdc.version()[0].isdigit()
    phone.wait(5)


@pytest.mark.parametrize(
    ("command", "status", "output"),
    [
        ("true", 0, b""),
        ("false", 1, b""),
        ("exit 7", 7, b""),
        ("exec true", 0, b""),
        ("printf 12; exit 255", 255, b"12"),
        ("echo out; echo err >&2; echo out", 0, b"out\nerr\nout\n"),
        (r"printf 'a\nb\r\nc'", 0, b"a\nb\r\nc"),
        ("echo 你好，鸿蒙 # a comment", 0, "你好，鸿蒙\n".encode()),
        ("echo a\necho b\n", 0, b"a\nb\n"),
        ('"echo" "a"', 0, b"a\n"),
        ("echo '100%s %d'", 0, b"100%s %d\n"),
        ("echo '[Fail][E001005] Device not found or connected'", 0, b"[Fail][E001005] Device not found or connected\n"),
        ("cat", 0, b""),
        ("", 0, b""),
    ],
)
def test_shell_gives_the_status_and_exactly_the_output(phone, command, status, output):
    result = phone.shell(command, timeout=10)
    assert (result.status, result.output) == (status, output)


def test_a_missing_program_and_a_syntax_error_are_statuses(phone):
    assert phone.shell("echo 'unclosed").status != 0
    with pytest.raises(CommandFailed, match=r"status 127.*nosuchcmd"):
        phone.shell("nosuchcmd").check()


def test_arguments_stay_text(phone):
    arguments = [
        "a b",
        "",
        "a;b",
        "$PATH",
        "`id`",
        "it's",
        '"q"',
        "back\\slash",
        "*",
        "-x",
        "line\nbreak",
        "汉字",
        "{}",
    ]
    assert phone.shell(["printf", "[%s]", *arguments]).text == "".join(f"[{word}]" for word in arguments)


def test_a_long_command_runs(phone):
    assert phone.shell("echo " + "x" * 59_000).text == "x" * 59_000 + "\n"


def test_bytes_arrive_intact_every_way(phone, remote, tmp_path):
    data = random.Random(1).randbytes(3 << 20)
    (tmp_path / "a.bin").write_bytes(data)
    phone.push(tmp_path / "a.bin", f"{remote}/b.bin")
    assert phone.shell(["cat", f"{remote}/b.bin"]).output == data
    assert phone.pull(f"{remote}/b.bin", tmp_path / "new/c.bin").read_bytes() == data


def test_threads_get_their_own_answers(phone):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda number: phone.shell(f"echo {number}; exit {number}"), range(40)))
    assert [(result.status, result.text) for result in results] == [(number, f"{number}\n") for number in range(40)]


def test_a_time_out_leaves_nothing_running(phone):
    command = sleeper()
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(phone.shell, f"{command} | cat; {command}", 1)
        assert eventually(lambda: running(phone, command))
        assert isinstance(call.exception(), HdcTimeout)
    assert eventually(lambda: not running(phone, command))


def test_closing_a_stream_leaves_nothing_running(phone):
    command = sleeper()
    with phone.stream(f"trap '' TERM; {command} & echo ready; {command} | cat") as stream:
        assert stream.readline(10) == "ready"
        assert eventually(lambda: running(phone, command))
    assert eventually(lambda: not running(phone, command))


def test_what_a_finished_command_left_in_the_background_lives(phone):
    command = sleeper()
    pid = phone.shell(f"{command} >/dev/null 2>&1 & echo $!").text.strip()
    time.sleep(0.2)
    assert running(phone, command)
    phone.shell(["kill", pid]).check()


def test_a_stream_gives_lines_as_they_come(phone, remote):
    with phone.stream(f"echo a; until [ -e {remote}/go ]; do sleep 0.05; done; printf 'b\\r\\n\\nc'; exit 3") as stream:
        assert stream.readline(10) == "a"
        for timeout in (0, 0.05):
            with pytest.raises(HdcTimeout):
                stream.readline(timeout)
        phone.shell(["touch", f"{remote}/go"])
        assert (list(stream), stream.status) == (["b", "", "c"], 3)


def test_a_stream_can_be_closed_under_its_reader(phone):
    stream = phone.stream(sleeper())
    threading.Timer(0.1, stream.close).start()
    assert stream.readline(15) is None


@pytest.mark.parametrize("name", ["测试 文件.txt", "a%20b%s%n.txt", "it's remote -cwd $HOME.txt"])
@pytest.mark.parametrize("through_program", [False, pytest.param(True, marks=real_only)])
def test_files_keep_awkward_names(phone, remote, tmp_path, name, through_program, monkeypatch):
    monkeypatch.setattr(Server, "is_local", phone.hdc.server.is_local and not through_program)
    back = tmp_path / "收到 的"
    back.mkdir()
    (tmp_path / name).write_bytes(b"")
    phone.push(tmp_path / name, remote)
    assert phone.shell(["ls", remote]).text == f"{name}\n"
    assert phone.pull(f"{remote}/{name}", back) == back / name
    assert [path.name for path in back.iterdir()] == [name]


def test_folders_go_both_ways(phone, remote, tmp_path):
    (tmp_path / "tree/sub").mkdir(parents=True)
    (tmp_path / "tree/sub/y.txt").write_text("y")
    phone.push(tmp_path / "tree", remote)
    assert (phone.pull(f"{remote}/tree", tmp_path / "back") / "sub/y.txt").read_text() == "y"
    (tmp_path / "tree/sub/y.txt").write_text("stale")
    assert (phone.pull(f"{remote}/tree", tmp_path) / "sub/y.txt").read_text() == "y"


def test_a_folder_with_a_percent_sign_is_sent_over_its_last_copy(phone, remote, tmp_path):
    (tmp_path / "5%").mkdir()
    for text in ("old", "new"):
        (tmp_path / "5%/a").write_text(text)
        phone.push(tmp_path / "5%", remote)
    assert phone.shell(f"cd {remote}/5%; ls; cat a").text == "a\nnew"


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
def test_a_link_is_followed_and_keeps_its_own_name(phone, remote, tmp_path):
    (tmp_path / "v1").mkdir()
    (tmp_path / "v1/a").write_text("a")
    for name, target in {"file": "v1/a", "folder": "v1"}.items():
        (tmp_path / name).symlink_to(target)
        phone.push(tmp_path / name, remote)
    assert phone.shell(f"cd {remote}; ln -s file 5%; cat file folder/a").text == "aa"
    assert phone.pull(f"{remote}/5%", tmp_path).read_text() == "a"


@pytest.mark.parametrize("name", ["nope", "no%s%s%s%s%n"])
def test_failed_transfers_say_so_and_lose_nothing(phone, remote, tmp_path, name):
    kept = tmp_path / "kept.txt"
    kept.write_text("old")
    with pytest.raises(CommandFailed, match=r"(?i)no such file"):
        phone.pull(f"{remote}/{name}", kept)
    with pytest.raises(CommandFailed, match=r"(?i)no such file"):
        phone.push(kept, f"{remote}/{name}/a.txt")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept.txt", "old")]


def test_a_folder_of_percent_signs_that_cannot_be_written_crashes_nothing(phone, remote, tmp_path):
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/a%s%s%s%s%n").write_text("a")
    phone.shell(["mkdir", "-p", f"{remote}/tree/a%s%s%s%s%n"]).check()
    with pytest.raises(CommandFailed, match=r"(?i)directory"):
        phone.push(tmp_path / "tree", remote)
    assert phone.shell("echo alive").text == "alive\n"


def test_hdc_is_given_no_local_path_with_a_percent_sign(phone, remote, package, tmp_path):
    """A server that cannot open one, as in a container, crashes."""
    sent, folder = [], tmp_path / "my%20signed"
    folder.mkdir()
    phone = Device(Hdc(phone.hdc.host, phone.hdc.port, trace=sent.append), phone.serial)
    original = package.copy(folder / "app.hap")
    phone.push(original, remote)
    assert phone.pull(f"{remote}/app.hap", folder / "back.hap").read_bytes() == original.read_bytes()
    assert phone.install(original, reinstall=True)
    assert ["%" in line for line in sent if re.search(": file (send|recv) ", line)] == [False] * 3
    assert sorted(path.name for path in folder.iterdir()) == ["app.hap", "back.hap"]


def test_bytes_go_round_a_forward_and_a_reverse_which_are_then_removed(phone):
    if not phone.hdc.server.is_local:
        pytest.skip("a reverse leads to the server's host")
    before = rules(phone)
    with (
        Listener(lambda connection: connection.sendall(connection.recv(4).upper()) or connection.recv(1)) as shouter,
        phone.reverse(shouter.port) as device_port,
        phone.forward(device_port) as local_port,
        socket.create_connection((phone.hdc.host, local_port), 10) as connection,
    ):
        connection.sendall(b"ping")
        assert connection.recv(4) == b"PING"
    assert rules(phone) == before


def test_a_forward_survives_a_clash_and_leaves_the_rule_that_it_clashed_with(phone, monkeypatch):
    with phone.forward(9000) as first:
        ports = iter([first, free_port()])
        monkeypatch.setattr(secrets, "choice", lambda _: next(ports))
        with phone.forward(9000) as second:
            assert second != first
        assert not replace(phone, serial="ANOTHER").remove_forward(first, 9000)
        assert phone.remove_forward(first, 9000)


def test_describes_itself_in_one_command(phone):
    sent = []
    description = Device(Hdc(phone.hdc.host, phone.hdc.port, trace=sent.append), phone.serial).describe()
    assert len(sent) == 1
    assert description.model
    assert description.api_level >= 9
    assert 0 <= description.battery_percent <= 100
    assert description.locked in (True, False)


def test_logs_are_on_the_phones_clock(phone):
    records = phone.logs()
    assert abs(phone.now() - records[-1].time) < 3600
    assert {record.pid for record in phone.logs(pids=[records[-1].pid])} == {records[-1].pid}
    with phone.follow_logs() as stream:
        assert stream.read(10).level in "DIWEF"


def test_an_app_that_is_not_there(phone):
    assert phone.processes("com.example.absent") == []
    assert phone.crash_logs("com.example.absent", since=0) == []
    with pytest.raises(AppError) as caught:
        phone.start("com.example.absent", "EntryAbility")
    assert caught.value.code


def test_screenshot_while_awake(phone, tmp_path):
    with phone.keep_awake():
        assert phone.screenshot(tmp_path / "screen.jpeg").read_bytes().startswith(b"\xff\xd8")
    assert ".jpeg" not in phone.shell("ls /data/local/tmp/hdcw-*").text


@pytest.fixture
def package(tmp_path):
    if REAL and "HDC_TEST_PACKAGE" not in os.environ:
        pytest.skip("needs HDC_TEST_PACKAGE")
    return Path(os.environ["HDC_TEST_PACKAGE"]) if REAL else make_package(tmp_path / "app.hap")


def test_the_phone_sleeps_while_it_waits_for_an_installs_files(phone, package, monkeypatch):
    send = transfer.send_to_scratch
    monkeypatch.setattr(transfer, "send_to_scratch", lambda *arguments: (time.sleep(2), send(*arguments)))
    phone.shell(["rm", "-f", install_script.receipt_path(read_package(package).bundle)])
    assert phone.install(package, timeout=120)


def test_install_skips_the_same_bytes_until_the_app_is_removed(phone, package):
    assert phone.install(package, reinstall=True)
    assert not phone.install(package)
    phone.uninstall(read_package(package).bundle)
    assert phone.install(package)
    assert ".hap" not in phone.shell("ls /data/local/tmp/hdcw-*").text


@real_only
def test_a_wrong_serial_is_named(phone):
    for call in (lambda: phone.hdc.device("NOSUCH"), lambda: Device(phone.hdc, "NOSUCH").shell("true")):
        with pytest.raises(DeviceUnavailable, match=r"NOSUCH.*no such phone"):
            call()


@pytest.fixture
def cable(phone):
    """The same phone behind a link that can be frozen and cut, and that link."""
    if not REAL:
        with Proxy((phone.hdc.host, phone.hdc.port)) as link:
            yield Device(Hdc("127.0.0.1", link.port, start_server=False), phone.serial), link
        return
    host, _, port = phone.serial.rpartition(":")
    if not host or not phone.hdc.server.is_local:
        pytest.skip("needs a wireless phone and a server on this computer")
    with Proxy((host, int(port))) as link:
        yield phone.hdc.connect(f"127.0.0.1:{link.port}"), link
        phone.hdc.disconnect(f"127.0.0.1:{link.port}")


def test_a_frozen_phone_times_out_and_works_once_thawed(cable):
    phone, link = cable
    link.frozen = True
    for call in (lambda: phone.shell("true", 0.2), lambda: phone.stream("true", 0.2), lambda: phone.wait(0.2)):
        with pytest.raises(HdcTimeout):
            call()
    link.frozen = False
    phone.wait(10)
    assert phone.shell("echo back").text == "back\n"


def test_a_phone_lost_mid_command_is_an_error_and_can_be_reconnected(cable):
    phone, link = cable
    command = sleeper()
    with phone.stream(f"echo before; {command}") as stream, ThreadPoolExecutor(1) as pool:
        call = pool.submit(phone.shell, f"echo partial; {command}1")
        assert stream.readline(10) == "before"
        assert eventually(lambda: running(phone, f"{command}1"))
        link.cut()
        assert isinstance(call.exception(), DeviceLost)
        with pytest.raises(DeviceLost):
            stream.readline(10)
    phone.reconnect(20)
    assert eventually(lambda: not running(phone, command))
