"""The server against what a real hdc server and daemon answered."""

import json
import re
import socket
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmbridge_virtual import VirtualLab
from tests.hmbridge_virtual.phones import ask, channel, free_port, make_hap, read_frame

WIRE = Path(__file__).parents[1] / "data" / "hdc" / "wire-transcripts.jsonl"
RECORDED = [case for case in map(json.loads, WIRE.read_text("utf-8").splitlines()) if "@" not in case["case"]]
CASES = {case["case"]: case for case in RECORDED}
FIRST, SECOND, UNTRUSTING = (f"127.0.0.1:{port}" for port in (5555, 5556, 5557))

# hdc_wrappers sends none of these: transfers that the client carries itself, hdc's own install, wait and hilog.
UNKNOWN_COMMANDS = re.compile(rb"(file (send|recv) remote|install|uninstall|wait|hilog|alive)\b|shell ?$")
NOT_REPLAYED = {
    "list_targets_v_after_failed_tconn": "only the lab's own phones are listed",
    "tconn_hostname": "any address but a phone's is 'Connect failed'",
    "tconn_bad_port": "the same",
    "tconn_no_port": "the same",
    "tconn_serial_absent": "the same",
    "shell_large_binary": "the recording is cut",
    "shell_large_text": "the same",
    "bm_dump_one": "the recorded bm was a fake with fewer keys",
    "shell_hilog_dump": "the recorded hilog was a fake with lines of its own",
    "shell_stdin": "the recorded client gave up on a command that says nothing",
    "shell_client_killed": "the same",
    "device_frozen": "the same",
    "shell_trust_denied": "a virtual phone's dialog is never answered with no",
    "shell_disabled_by_policy": "a virtual phone has no device policy",
}


def payloads(case, side):
    events = [event for event in case["events"] if event.get("from") == side and "hex" in event]
    return [bytes.fromhex(event["hex"])[4:] for event in events]


def request(case):
    handshake, *commands = payloads(case, "client")
    # The recorded client sent no command once its key had been refused.
    return handshake[12:].rstrip(b"\0"), commands[0].rstrip(b"\0") if commands else b"shell echo hi"


class Replay:
    """A lab that is taken through the same states as the recorded one."""

    def __init__(self, lab, folder, busy_port):
        self.lab = lab
        self.folder = folder
        self.ports = {b"%d" % port: b"%d" % free for port, free in zip(range(7001, 7011), free_ports(10), strict=True)}
        self.ports[b"7009"] = b"%d" % busy_port
        self.first, self.second, self.untrusting = lab.phones
        self.first.serial, self.second.serial, self.untrusting.serial = FIRST, SECOND, UNTRUSTING
        self.untrusting.trusts_host = False
        self.met = set()
        (folder / "my dir").mkdir()
        (folder / "my dir" / "测试 文件.txt").write_bytes(b"x\n")
        (folder / "a.txt").write_bytes(b"hello\n")
        (folder / "all.bin").write_bytes(bytes(range(256)))
        device = lab.hdc().device(FIRST)
        device.install(make_hap(folder / "app.hap"))
        device.push(folder / "a.txt", "/data/local/tmp")
        device.push(folder / "all.bin", "/data/local/tmp")
        lab.restart_server()

    def prepare(self, name):
        match name:
            case "wait_device_arrives":
                self.send(b"", f"tconn {FIRST}".encode())
            case "list_targets_two":
                self.send(b"", f"tconn {SECOND}".encode())
            case "list_targets_v_daemon_back":
                self.second.plug()
            case "device_frozen":
                self.second.unplug()
            case "shell_trust_accepted":
                self.untrusting.trusts_host = True

    def interrupt(self, name):
        match name:
            case "device_vanishes_during_shell":
                self.second.unplug()
            case "server_killed_during_shell":
                self.lab.restart_server()

    def translate(self, data):
        data = re.sub(rb"\b70[01]\d\b", lambda port: self.ports[port[0]], data)
        data = re.sub(rb"sleep (2|0\.5)\b", b"sleep 0.01", data)
        return data.replace(b"/work-dir", self.folder.as_posix().encode())

    def send(self, key, command):
        self.met.update(re.findall(rb"tconn (\S+)", command))
        return ask(self.lab.port, key, command)

    def comparable(self, reply):
        reply = re.sub(rb"time:\d+ms rate:[\d.]+", b"time:Nms rate:N", reply).replace(b"\\", b"/")
        # A real server lists a wireless phone only once it has been dialled.
        unmet = [re.escape(phone.serial.encode()) for phone in self.lab.phones if phone.serial.encode() not in self.met]
        for serial in unmet:
            reply = re.sub(serial + rb"\t\tTCP\tOffline\tlocalhost\n", b"", reply)
        return reply

    def check(self, case):
        name, (key, command) = case["case"], request(case)
        expected = self.translate(b"".join(payloads(case, "server")[1:]))
        self.met.update(re.findall(rb"tconn (\S+)", command))
        with channel(self.lab.port, key, self.translate(command)) as replies:
            got = read_frame(replies) if name.endswith("during_shell") else b""
            self.interrupt(name)
            got += b"".join(iter(lambda: read_frame(replies), b""))
        listed = self.comparable(got) or (b"[Empty]\r\n" if command.startswith(b"list") else b"")
        assert (name, listed) == (name, self.comparable(expected))


def free_ports(count):
    ports = set()
    while len(ports) < count:
        ports.add(free_port())
    return sorted(ports)


def test_answers_as_the_transcripts_do(tmp_path):
    replayed = 0
    with socket.create_server(("127.0.0.1", 0)) as busy, VirtualLab(3) as lab:
        replay = Replay(lab, tmp_path, busy.getsockname()[1])
        for case in RECORDED:
            replay.prepare(case["case"])
            if case["case"] not in NOT_REPLAYED and not UNKNOWN_COMMANDS.match(request(case)[1]):
                replay.check(case)
                replayed += 1
    assert replayed >= 90
    assert NOT_REPLAYED.keys() <= CASES.keys()


def test_greets_as_the_transcripts_do(lab):
    recorded = bytes.fromhex(CASES["version"]["events"][0]["hex"])
    with socket.create_connection(("127.0.0.1", lab.port), 10) as connection, connection.makefile("rb") as replies:
        greeting = replies.read(48)
    assert greeting[:16] + greeting[20:] == recorded[:16] + recorded[20:]  # All but the channel's id.


def test_an_empty_lab_lists_nothing():
    with VirtualLab(0) as lab:
        assert ask(lab.port, b"", b"list targets -v") == b"[Empty]\r\n"


@pytest.mark.parametrize("command", [b"install /a.hap", b"wait", b"hilog"])
def test_says_so_when_it_does_not_know_a_command(lab, command):
    assert ask(lab.port, b"any", command) == b"[Fail]Unknown command...\n"


def test_hangs_up_on_a_frame_past_the_limit(lab):
    with socket.create_connection(("127.0.0.1", lab.port), 10) as connection, connection.makefile("rb") as replies:
        replies.read(48)
        connection.sendall(b"\xff" * 4)
        assert replies.read() == b""


def test_survives_any_command(lab):
    verbs = st.sampled_from(["", "fport ", "rport ", "fport rm ", "tconn ", "list targets ", "shell -", "file send"])
    words = st.lists(st.sampled_from(["tcp:0", "tcp:99999", "tcp:", "-v", "-b", '"', "\udcff", "\0", "中"]), max_size=3)

    @given(st.sampled_from([b"", b"any", b"\xff"]), verbs, words)
    def check(key, verb, words):
        reply = ask(lab.port, key, (verb + " ".join(words)).encode(errors="surrogateescape"))
        assert reply.startswith((b"[Fail]", b"VIRTUAL01"))

    check()
