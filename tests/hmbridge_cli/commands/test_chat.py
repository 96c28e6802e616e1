import io
import shutil
import signal
import threading
from types import SimpleNamespace

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from hmbridge.config import Scenario
from hmbridge.config_file import load_config
from hmbridge.protocol import Event, Kind, checker
from hmbridge_cli import typing_in
from hmbridge_cli.transcript import Transcript
from hmbridge_virtual import SAMPLE_APP
from tests.hmbridge_cli.console import hmbridge
from tests.rig import Rig


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Rig(tmp_path) as rig:
        yield rig


@pytest.fixture
def when_shown(monkeypatch):
    """Calls an action as the transcript notes these words."""

    def arrange(words, action):
        note = Transcript.note

        def spy(transcript, text, color=None):
            note(transcript, text, color)
            if words in text:
                action()

        monkeypatch.setattr(Transcript, "note", spy)

    return arrange


def in_order(output, *pieces):
    for piece in pieces:
        assert piece in output
        output = output.partition(piece)[2]


def test_a_talk_is_shown_and_saved(tmp_path):
    app = shutil.copytree(SAMPLE_APP, tmp_path / "打车 app")
    typed = [
        "你好",
        "/new",
        "/opening",
        "/chips",
        "/1",
        "/cancel",
        "",
        "明早七点去机场",
        "/raw",
        "确认",
        "/save 去 机场",
    ]
    piped = "\r\n".join([*typed, "/quit", "unsent"]).encode("utf-16")
    result = hmbridge("chat", "--virtual", "--config", app, input=piped)

    assert result.exit_code == 0
    in_order(
        result.stdout,
        "virtual phone",
        "| 要去哪儿？",
        "/2  比较所有车型",
        "WORKING 正在询价",
        "| 去机场，快车约 86 元。\n",
    )
    in_order(
        result.stdout, "RideCard", "INPUT_REQUIRED  first frame", "answered with CANCELED", '-> {"jsonrpc"', "已叫车"
    )
    assert result.stdout.count("| 去机场，") == 2  # a resumed task repeats its artifacts, which is no new answer
    assert "unsent" not in result.stdout
    said, states = ["明早七点去机场", "确认"], ["input-required", "completed"]
    assert load_config(app).scenarios[-1] == Scenario(name="去 机场", say=said, expect=states, agent="ride-agent")


def test_the_talk_goes_on_after_each_kind_of_failure(rig):
    typed = ["/hlep", "/cancel", "/save x", "crash", "missing-kit", *["chunk-after-last"] * 7, "/send {", "hello"]
    result = hmbridge("chat", input="\n".join(typed))

    assert result.exit_code == 1
    in_order(
        result.stdout, "`/help`?", "none to cancel", "no message to save", "error  crash", "no fault of the agent's"
    )
    in_order(result.stdout, "> /send {", "error -32603", "> hello", "| ok\n", "COMPLETED")
    assert [result.stdout.count(rule) for rule in ("error  crash", "  chunk-after-last  ")] == [1, 7]
    assert rig.left_behind() == []


def test_ctrl_c_cancels_the_turn_and_no_more(rig, when_shown):
    presses = [signal.SIGINT]
    when_shown("WORKING", lambda: presses and signal.raise_signal(presses.pop()))
    result = hmbridge("chat", input="wait 60000\nhello\n")
    assert result.exit_code == 0
    in_order(result.stdout, "Cancelling", "CANCELED  first frame", "> hello", "COMPLETED")


def test_a_late_frame_is_shown_while_the_user_is_still_typing(rig, when_shown):
    shown = threading.Event()
    when_shown("late: ", shown.set)

    class Slow(io.BytesIO):
        def readinto(self, buffer):
            assert self.tell() == 0 or shown.wait(20)
            return super().readinto(buffer)

    result = hmbridge("chat", input=Slow(b"late-artifact 400\n"))
    assert result.exit_code == 1
    in_order(result.stdout, "COMPLETED", 'late: artifact "late"', "error  artifact-after-end")


def test_a_flood_neither_fills_the_screen_nor_drowns_the_next_turn(rig, monkeypatch):
    monkeypatch.setattr(checker, "MAX_TURN_FRAMES", 50)
    result = hmbridge("chat", input="flood\nhello\n")
    in_order(result.stdout, "error  flood", "> hello", "| ok\n", "COMPLETED")
    assert "late: " not in result.stdout


def test_frames_without_end_are_not_all_shown(capsys):
    judge = SimpleNamespace()
    Transcript(judge)
    for _ in range(1000):
        judge.on_event(Event(Kind.FRAME, raw="\x1b[2J"), None)
    shown = capsys.readouterr().out.splitlines()
    assert shown == ["  unasked: \\x1b[2J"] * 20 + ["  More such frames follow. They are checked, but not shown."]


def test_a_terminal_has_chinese_editing_and_a_history_that_lasts(tmp_path, monkeypatch):
    monkeypatch.setattr(typing_in.click, "get_app_dir", lambda _: tmp_path / "settings")

    def type_in(keys):
        with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
            threading.Timer(0.3, keyboard.send_text, [keys]).start()  # the history loads in the background
            return list(typing_in._typed(bool, ["/help"]))

    assert type_in("dropped\x03去机厂\x7f场\r\x04") == ["去机场"]
    assert type_in("\x1b[A\r\x04") == ["去机场"]
