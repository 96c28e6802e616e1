import _thread
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from hmbridge import watching
from hmbridge.protocol import DIALECTS, Kind, Op, Part
from hmbridge.relay.link import Link
from hmbridge.waiting import poll
from hmbridge_virtual import SAMPLE_APP
from hmbridge_virtual.build import build_packages
from tests.hmbridge_cli.console import hmbridge
from tests.rig import FAULTY_APP, FAULTY_BUNDLE, Rig


class Watched(Rig):
    """The test plays Xiaoyi from another thread, and presses Ctrl-C when it has done."""

    def __init__(self, folder):
        super().__init__(folder, mode="extension", settings={"timeouts": {"first_frame_s": 0.5, "blocked_s": 1}})
        self.phone = self.phones[0]
        self.recording = folder / "out" / "recording.jsonl"

    def watch(self, play, *arguments, ctrl_c=True):
        def play_and_stop():
            assert poll(self.recording.exists, 20, longest_pause=0.02)
            try:
                play()
            finally:
                if ctrl_c:
                    _thread.interrupt_main()

        with ThreadPoolExecutor() as pool:
            played = pool.submit(play_and_stop)
            result = hmbridge("watch", "--config", self.folder, "--out", self.recording.parent, *arguments)
            played.result()
        return result

    def say(self, text, xiaoyi=None):
        xiaoyi = xiaoyi or self.phone.xiaoyi(FAULTY_BUNDLE, "faulty-agent")
        xiaoyi.send(DIALECTS["xiaoyi"].request(Op.STREAM, "faulty-agent", parts=[Part.of_text(text)]))
        return xiaoyi

    def recorded(self, words, count=1):
        assert poll(lambda: self.recording.read_text("utf-8").count(words) >= count, 20, longest_pause=0.02), words

    def checked(self):
        findings = json.loads(hmbridge("check", "--json", self.recording).stdout)["findings"]
        return [finding["rule"] for finding in findings]

    def pids(self):
        return [process.pid for process in self.lab.hdc().device().processes(FAULTY_BUNDLE)]


@pytest.fixture
def rig(tmp_path):
    with Watched(tmp_path) as rig:
        yield rig


def test_a_stand_in_xiaoyi_makes_a_recording_that_the_other_commands_take(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    virtual, recording = ("--virtual", "--config", SAMPLE_APP), "watched/recording.jsonl"
    result = hmbridge("watch", *virtual, "--out", "watched")

    assert result.exit_code == 0
    for line in ("Xiaoyi to ride-agent: 明早七点去机场", "INPUT_REQUIRED  first frame", "2 turn(s), 0 error(s)"):
        assert line in result.stdout
    assert "Xiaoyi to ride-agent: 确认" not in result.stdout
    assert hmbridge("check", recording).exit_code == 0
    assert hmbridge("report", recording, "--out", "report").exit_code == 0
    assert "0 of 2 answer(s) changed" in hmbridge("replay", recording, "--yes", *virtual, "--out", "again").stdout
    assert hmbridge("watch", *virtual, "--out", "watched").exit_code == 2


def test_it_follows_each_life_of_the_extension_and_a_lost_tail_is_the_labs_fault(rig):
    def play():
        assert rig.pids() == []
        rig.say("wait 60000")
        rig.recorded("TASK_STATE_WORKING")
        rig.phone.kill_apps()
        rig.recorded('"limit"')
        rig.say("wait 60000", rig.say("hello"))
        rig.recorded("TASK_STATE_WORKING", 3)
        rig.recorded("TASK_STATE_COMPLETED")

    result = rig.watch(play)
    assert result.exit_code == 3
    assert "0 error(s), 1 lab fault(s)" in result.stdout
    assert rig.checked() == []
    assert len(rig.pids()) == 1


def test_frames_that_the_link_lost_are_not_laid_to_the_agent(rig):
    def play():
        xiaoyi = rig.say("paced 40 25")
        rig.recorded("artifactUpdate")
        rig.phone.drop_link_events(1)
        rig.recorded('"limit"')
        while "COMPLETED" not in xiaoyi.receive():
            pass
        rig.say("ask", xiaoyi)
        rig.recorded("TASK_STATE_INPUT_REQUIRED")

    result = rig.watch(play)
    assert (result.exit_code, "0 error(s), 1 lab fault(s)" in result.stdout) == (3, True)
    assert rig.checked() == []


def test_the_agents_own_faults_are_found_live_and_in_the_redacted_recording(rig):
    def play():
        xiaoyi = rig.say("silence 13800138000")
        rig.recorded('"timeout"')
        rig.say("crash", xiaoyi)
        rig.recorded('"crash"')

    result = rig.watch(play, "--redact")
    rules = rig.checked()

    assert (result.exit_code, "0 lab fault(s)" in result.stdout) == (1, True)
    assert rules == ["silence", "crash"]
    assert all(f"error  {rule}" in result.stdout for rule in rules)
    assert not any(word in rig.recording.read_text("utf-8") for word in ("13800138000", "planted", rig.phone.serial))


def test_an_agent_that_holds_its_thread_is_at_fault(rig, monkeypatch):
    monkeypatch.setattr(watching, "REDIAL_S", 0)

    def play():
        xiaoyi = rig.say("wait 60000")
        rig.recorded("TASK_STATE_WORKING")
        rig.say("block", xiaoyi)
        rig.recorded('"blocked"')

    result = rig.watch(play)
    assert (result.exit_code, "error  thread-blocked" in result.stdout) == (1, True)


def test_a_conversation_under_way_is_neither_installed_over_nor_ended(rig):
    other_build = rig.folder / "other.hap"
    other_build.write_bytes(
        b"another build" + build_packages(FAULTY_APP, rig.folder / "x", "extension")[0].read_bytes()
    )
    rig.lab.hdc().device().install(other_build)
    xiaoyi = rig.say("said before the watch")
    xiaoyi.receive()
    pids = rig.pids()

    result = rig.watch(lambda: rig.recorded("TASK_STATE_COMPLETED"))
    assert (result.exit_code, "said before the watch" in result.stdout) == (0, True)
    assert rig.pids() == pids
    assert [left for left in rig.left_behind() if ":agent" not in left] == []


def test_a_backlog_that_overflowed_before_the_watch_is_no_flood(rig, monkeypatch):
    receive = Link.receive

    def overflowed(link, timeout):
        message = receive(link, timeout)
        return replace(message, kind=Kind.OVERFLOW, raw="9") if "Kind.CONNECTED" in repr(message) else message

    monkeypatch.setattr(Link, "receive", overflowed)
    result = rig.watch(lambda: rig.say("wait 60000") and rig.recorded('"limit"'))
    assert (result.exit_code, "0 error(s), 1 lab fault(s)" in result.stdout) == (3, True)


@pytest.mark.parametrize(
    ("first", "status", "rules"), [("hello", 3, []), ("chunk-after-last", 1, ["chunk-after-last"])]
)
def test_a_pulled_cable_ends_the_watch_and_hides_no_finding(rig, first, status, rules):
    def play():
        rig.say("wait 60000", rig.say(first))
        rig.recorded("TASK_STATE_WORKING", 2)
        rig.phone.unplug()

    result = rig.watch(play, ctrl_c=False)
    assert (result.exit_code, "offline" in result.stderr) == (status, True)
    assert rig.checked() == rules


def test_a_watch_that_saw_nothing_is_no_pass(rig):
    result = hmbridge("watch", "--config", rig.folder, "--seconds", 1)
    assert (result.exit_code, "Open the agent in Xiaoyi" in result.stderr) == (3, True)
    assert rig.left_behind() == []
