import json
import shutil
from types import SimpleNamespace

import pytest

from hmbridge import TaskState
from hmbridge.connecting import open_bench
from hmbridge.lab.observer import Observer
from hmbridge.protocol import Kind
from hmbridge.recording import RecordingWriter, read_recording
from hmbridge.replay.playing import with_ids
from hmbridge_cli.commands import replay
from hmbridge_virtual import FLIGHT_APP, SAMPLE_APP
from tests.hmbridge_cli.console import hmbridge
from tests.rig import FAULTY_APP, Rig


def record(folder, app, agent, talk, dialect="xiaoyi"):
    with Rig(folder, app, settings={"app": {"dialect": dialect}}) as rig, open_bench(rig.config, Observer()) as bench:
        bench.begin("talk", folder / "talk.jsonl")
        talk(bench.agents[agent])
        bench.end()
    return folder / "talk.jsonl"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    def talk(agent):
        conversation = agent.conversation()
        conversation.say("ask")
        conversation.say("yes")
        turn = conversation.start("paced 100 300")
        turn.wait_until(lambda: len(turn.frames) >= 4)
        turn.cancel()
        assert turn.finish().state is TaskState.CANCELED
        agent.disconnect()
        agent.say("hello")

    return record(tmp_path_factory.mktemp("recorded"), FAULTY_APP, "faulty-agent", talk)


def events(path, *kinds):
    return [event for _, event in read_recording(path)[1] if event.kind in kinds]


def test_the_same_build_answers_the_same_with_its_own_ids_and_the_cancel_in_its_place(recording, tmp_path):
    result = hmbridge("replay", recording, "--yes", "--virtual", "--config", FAULTY_APP, "--out", tmp_path)
    before, after = (
        events(path, Kind.REQUEST, Kind.FRAME, Kind.DISCONNECTED) for path in (recording, tmp_path / "recording.jsonl")
    )

    assert result.exit_code == 0
    assert "0 of 5 answer(s) changed" in result.stdout
    assert [event.kind for event in after] == [event.kind for event in before]
    old_task, new_task = (json.loads(each[1].raw)["result"]["task"]["id"] for each in (before, after))
    assert old_task != new_task
    assert not any(old_task in event.raw for event in after)


def test_what_a_new_build_changes_is_shown(tmp_path):
    def talk(agent):
        conversation = agent.conversation()
        conversation.say("明早七点去机场")
        conversation.say("确认")
        agent.say("你好")

    recording = record(tmp_path, SAMPLE_APP, "ride-agent", talk)
    app = shutil.copytree(SAMPLE_APP, tmp_path / "new")
    source = app / "entry/src/main/ets/ride/Dialogue.ets"
    text = source.read_text("utf-8").replace("/^确认", "/^好的").replace("'RideCard'", "'Gone'")
    source.write_text(text.replace("我可以帮你", "\\x1b[2J我能"), "utf-8")
    result = hmbridge("replay", recording, "--yes", "--virtual", "--config", app)

    assert result.exit_code == 1
    assert "3 of 3 answer(s) changed" in result.stdout
    for line in (
        "- WORKING > COMPLETED\n    + WORKING > INPUT_REQUIRED",
        '"abilityName": "Gone"',
        "findings\n    + error ",
        "+ \\x1b[2J我能叫车",
        "ms: first frame ",
    ):
        assert line in result.stdout


def test_the_recordings_dialect_is_used(tmp_path):
    recording = record(tmp_path, FLIGHT_APP, "flight-agent", lambda agent: agent.say("CA1234"), "tasks-send")
    app = shutil.copytree(FLIGHT_APP, tmp_path / "new")
    (app / "hmbridge.toml").write_text("")
    result = hmbridge("replay", recording, "--yes", "--virtual", "--config", app)
    assert (result.exit_code, "0 of 1 answer(s) changed" in result.stdout) == (0, True)


@pytest.mark.parametrize(("terminal", "typed", "status"), [(False, "y\n", 2), (True, "\n", 2), (True, "y\n", 3)])
def test_nothing_is_sent_unasked(recording, tmp_path, monkeypatch, terminal, typed, status):
    """The lab has no phone, so reaching for one is a lab fault."""
    monkeypatch.setattr(replay, "sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: terminal)))
    with Rig(tmp_path, phones=0):
        result = hmbridge("replay", recording, "--config", tmp_path, input=typed)
    assert result.exit_code == status
    assert 'faulty-agent  "yes"' in result.stdout
    assert ("Nothing was sent" in result.stderr) == (status == 2)


@pytest.mark.parametrize(("redact", "kept", "said"), [(True, 9, "replaced by noise"), (False, 0, "no request")])
def test_a_recording_that_cannot_be_replayed_is_refused(recording, tmp_path, redact, kept, said):
    with RecordingWriter(tmp_path / "other.jsonl", read_recording(recording)[0], redact=redact) as writer:
        for event in events(recording, *Kind)[:kept]:
            writer.write(event)
    result = hmbridge("replay", writer.path, "--yes", "--virtual")
    assert (result.exit_code, said in result.stderr) == (2, True)


def test_a_recording_of_another_app_is_refused(recording, tmp_path):
    result = hmbridge("replay", recording, "--yes", "--virtual", "--config", SAMPLE_APP, "--out", tmp_path)
    assert (result.exit_code, "which this app lacks" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("raw", "sent"),
    [
        ('{"id":"1","params":{"id":"1"}}', '{"id":"1","params":{"id":"t"}}'),
        (
            '{"params":{"message":{"taskId":"1","contextId":"1","referenceTaskIds":["1"],"parts":[{"text":"1"}]}}}',
            '{"params":{"message":{"taskId":"t","contextId":"c","referenceTaskIds":["t"],"parts":[{"text":"1"}]}}}',
        ),
        ('{"params": {"id": {"odd": "1"}, "taskId": "2"}} ', None),
        ('{"params":{"id":"1"', None),
    ],
)
def test_only_ids_are_replaced(raw, sent):
    assert with_ids(raw, {"1": "t"}, {"1": "c"}) == (sent or raw)
