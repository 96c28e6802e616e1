"""Telling from the phone's answers what became of the relay's process."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from hdc_wrappers import CommandFailed, CrashLog, HdcTimeout, LogRecord, Process
from hmbridge.config import AppSettings, Config, Timeouts
from hmbridge.errors import LabFault
from hmbridge.protocol import Event, Kind
from hmbridge.relay import MARKER
from hmbridge.relay.launchers import Watching
from hmbridge.relay.link import Hello, Pong
from hmbridge.relay.listener import Listener
from hmbridge.relay.process import RelayProcess

BUNDLE = "com.example.app"
AGENT = SimpleNamespace(id="agent", bundle=BUNDLE)
PID = 4321


def relay_on(mode="hosted", **phone):
    config = Config(root=Path(), app=AppSettings(mode=mode), timeouts=Timeouts(blocked_s=0.2))
    relay = RelayProcess(SimpleNamespace(phone=SimpleNamespace(serial="PHONE", **phone)), None, config, None)
    relay.link, relay._agent = SimpleNamespace(hello=Hello(1, mode, PID)), AGENT
    relay._launcher = SimpleNamespace(bundle=BUNDLE)
    return relay


@pytest.mark.parametrize(("states", "blocked"), [("RRRRR", True), ("SRRSR", True), ("RSSSR", False), ("SSSSS", False)])
def test_a_thread_is_held_if_the_relays_own_process_mostly_runs(states, blocked, monkeypatch):
    monkeypatch.setattr("hmbridge.relay.process._LOOK_EVERY_S", 0)
    looks = iter(states)
    relay = relay_on(processes=lambda _: [Process(7, f"{BUNDLE}:form", True), Process(PID, BUNDLE, next(looks) == "R")])
    assert relay.holds_its_thread(AGENT) is blocked


def test_a_crash_report_is_waited_for_and_must_name_this_process():
    earlier, ours = (CrashLog("jscrash", f"Module name:{BUNDLE}\nPid:{pid}\n") for pid in (PID - 1, PID))
    folders = iter([[earlier], [earlier, ours]])
    relay = relay_on(processes=lambda _: [], crash_logs=lambda *_, since: next(folders, [earlier]))
    relay._config = Config(root=Path())
    assert relay.crash_log() == ours


def test_a_crash_report_comes_without_the_relays_token():
    report = CrashLog("jscrash", f"Pid:{PID}\n{MARKER} link=1 mode=extension pid={PID} port=1 token=abc123\n")
    relay = relay_on("extension", processes=lambda _: [], crash_logs=lambda *_, since: [report])
    for text in (relay.crash_log().text, relay.unwitnessed_crash(AGENT)):
        assert text.rstrip().endswith("token=(removed)")


def test_an_earlier_relays_crash_is_not_that_of_one_that_died_starting():
    relay = relay_on(processes=lambda _: [], crash_logs=lambda *_, since: [CrashLog("jscrash", f"Pid:{PID}\n")])
    relay.link, relay.pids = None, {PID}
    assert relay.crash_log() is None


def test_a_spent_token_that_hilog_brings_late_is_passed_over():
    lines = ["old", None, "old", None, "new"]  # None: nothing more has come yet

    def read(timeout):
        while timeout and lines[0] is None:
            lines.pop(0)
        if not lines or (token := lines.pop(0)) is None:
            raise HdcTimeout
        text = f"{MARKER} link=1 mode=extension pid={PID} port=40000 token={token}"
        return LogRecord(1, PID, PID, "I", "A04842", None, "hmbridge", text)

    phone = SimpleNamespace(serial="PHONE", processes=lambda _: [Process(PID, f"{BUNDLE}:agent", False)])
    launcher = Watching(phone, None, Config(root=Path()), AGENT)
    launcher._since, launcher._log = 0, SimpleNamespace(read=read)
    assert launcher.announcement(60).token == "old"
    launcher.spend()
    assert launcher.announcement(60).token == "new"


def test_only_a_real_connect_may_keep_a_pong_waiting_past_blocked_s():
    messages = iter([None, Event(Kind.CONNECTED, AGENT.id), Pong(0)])
    relay = relay_on("system", processes=lambda _: [Process(PID, "relay", False)])
    relay.link.send, relay.link.receive = lambda *_: None, lambda _: next(messages, None)
    listener = Listener(relay, relay.link, AGENT, Timeouts(blocked_s=-1, relay_s=60), bool)
    listener.connect()
    listener._timeouts = Timeouts(blocked_s=0.01, relay_s=600)
    with pytest.raises(LabFault, match=r"has not answered for 0\.01 s"):
        listener.synchronize()


@pytest.mark.parametrize("link_is_back", [True, False])
def test_a_busy_agent_is_not_blamed_for_a_stall_of_hdcs(link_is_back):
    arrived, taken = [], []
    relay = relay_on()
    relay.holds_its_thread = lambda _: arrived.extend([Pong(0)] * link_is_back) or True
    relay.link.send, relay.link.receive = lambda *_: None, lambda _: arrived.pop() if arrived else None
    Listener(relay, relay.link, AGENT, Timeouts(blocked_s=0.05), taken.append).synchronize()
    assert [event.kind for event in taken] == ([] if link_is_back else [Kind.BLOCKED])


def test_a_phone_that_refuses_its_crash_reports_has_none():
    def refuse(*_, since):
        raise CommandFailed("permission denied")

    assert relay_on(processes=lambda _: [], crash_logs=refuse).crash_log() is None
