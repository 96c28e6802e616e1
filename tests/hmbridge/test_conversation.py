"""The library against real ArkTS agents, through hdc, the forward and the relay."""

import json
import time

import pytest

import hmbridge
from hmbridge import AgentFault, HarnessLimit, Op, Part, TaskState, UsageError
from hmbridge.checking import check_file
from hmbridge.connecting import open_bench
from hmbridge.lab.observer import Observer
from hmbridge_virtual import SAMPLE_APP
from tests.rig import Rig


class Late(Observer):
    def __init__(self):
        self.findings = []

    def late(self, finding):
        self.findings.append(finding)


@pytest.fixture(scope="module")
def late():
    return Late()


@pytest.fixture(scope="module")
def faulty_bench(tmp_path_factory, late):
    timeouts = {"first_frame_s": 1, "idle_s": 1, "blocked_s": 1.5, "settle_ms": 150}
    with (
        Rig(tmp_path_factory.mktemp("faulty"), settings={"timeouts": timeouts}) as rig,
        open_bench(rig.config, late) as bench,
    ):
        bench.agents["faulty-agent"].say("hello")
        yield bench


@pytest.fixture
def bench(faulty_bench, request, tmp_path):
    faulty_bench.prepare(faulty_bench.agents["faulty-agent"].spec)
    faulty_bench.begin(request.node.name, tmp_path / "recording.jsonl")
    yield faulty_bench
    faulty_bench.abandon()


@pytest.fixture
def faulty(bench):
    return bench.agents["faulty-agent"]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("samples"), SAMPLE_APP) as rig, hmbridge.connect(rig.config) as agents:
        yield agents


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("late-artifact", "artifact-after-end"),
        ("restart", "status-after-end"),
        ("chunk-after-last", "chunk-after-last"),
        ("no-ending", "no-ending"),
        ("silence", "silence"),
        ("crash", "crash"),
        ("crash-later", "crash"),
        ("block", "thread-blocked"),
        ("flood", "flood"),
        ("too-large", "frame-too-large"),
        ("cloud", "foreign-dialect"),
        ("unknown-envelope", "unknown-envelope"),
    ],
)
def test_a_planted_fault_is_laid_to_its_turn_live_and_in_the_recording(bench, faulty, prompt, rule, tmp_path):
    try:
        faulty.say(prompt)
    except AgentFault as fault:
        raised = str(fault)
    else:
        raised = None
    trial = bench.end()

    finding = trial.failures[0]
    assert (finding.rule, finding.agent, finding.prompt, trial.fault) == (rule, "faulty-agent", prompt, None)
    assert str(finding).startswith(f'error  {rule}  faulty-agent, "{prompt}"')
    assert "-> SendStreamingMessage" in str(finding)
    assert raised is None or rule in raised
    assert rule in [found.rule for found in check_file(tmp_path / "recording.jsonl").findings if found.fails]
    bench.begin("next")
    assert faulty.say("hello").text == "ok"
    assert bench.end().findings == []


def test_a_crash_shows_its_stack(faulty):
    with pytest.raises(AgentFault, match=r"FaultyAgent"):
        faulty.say("crash")


def test_a_burst_arrives_whole_and_in_order(bench, faulty):
    turn = faulty.say("burst 5000")
    assert turn.artifact("burst").text.split() == [str(number) for number in range(5000)]
    assert bench.end().failures == []


def test_a_frame_after_its_test_is_laid_to_that_test(bench, faulty, late, tmp_path):
    faulty.say("late-artifact 700")
    first = bench.end()
    bench.begin("innocent", tmp_path / "innocent.jsonl")
    faulty.say("wait 900")

    assert bench.end().findings == first.findings == []
    assert [(finding.rule, finding.test) for finding in late.findings] == [("artifact-after-end", first.name)]
    assert [finding.rule for finding in check_file(tmp_path / "recording.jsonl").findings] == ["artifact-after-end"]
    assert check_file(tmp_path / "innocent.jsonl").findings == []


def test_a_test_that_sleeps_does_not_make_its_agent_late(bench, faulty):
    turn = faulty.conversation().start("wait 50")
    time.sleep(2.2)
    assert turn.finish().state is TaskState.COMPLETED
    assert bench.end().findings == []


def test_a_missing_kit_is_a_limit_and_not_the_agents_fault(bench, faulty):
    with pytest.raises(HarnessLimit, match="LocationKit"):
        faulty.say("missing-kit")
    trial = bench.end()
    assert (trial.findings, type(trial.fault)) == ([], HarnessLimit)


def test_frames_sent_unasked_are_kept(faulty):
    faulty.say("unasked")
    assert "nobody-asked" in faulty.unasked[-1].raw


def test_waiting_for_a_state_that_never_comes_shows_what_came(faulty):
    with pytest.raises(AgentFault, match=r"(?s)without having been INPUT_REQUIRED.*COMPLETED"):
        faulty.conversation().start("hello").wait_for(TaskState.INPUT_REQUIRED)


@pytest.mark.parametrize("size", [300_000, 2_000_000])
def test_a_request_that_no_phone_carries_is_refused_and_the_link_lives(bench, faulty, size):
    with pytest.raises(UsageError, match="200,000"):
        faulty.say("x" * size)
    assert faulty.say("hello").text == "ok"
    assert bench.end().fault is None


def test_another_dialect_is_found_once_and_then_costs_no_wait(bench):
    legacy = bench.agents["legacy-agent"]
    with pytest.raises(AgentFault, match=r'dialect = "message-stream"'):
        legacy.say("hello")
    trial = bench.begin("another test")
    with pytest.raises(AgentFault, match="wrong-dialect"):
        legacy.say("something else")
    assert trial.exchanges == []
    assert [finding.test for finding in trial.failures] == ["another test"]


def test_an_answer_continues_the_task_and_a_new_message_only_the_context(samples):
    talk = samples["ride-agent"].conversation()
    quote, order, again = talk.say("明早七点去机场"), talk.say("确认"), talk.say("我的订单")
    assert quote.question
    assert quote.cards[0].bundle == "org.hmbridge.sample.ride"
    assert quote.task_id == order.task_id != again.task_id
    assert quote.context_id == order.context_id == again.context_id
    talk.reset()
    assert talk.say("我的订单").context_id != quote.context_id


def test_a_cancelled_question_is_not_answered_by_the_next_message(samples):
    talk = samples["ride-agent"].conversation()
    quote = talk.say("明早七点去机场")
    assert quote.cancel().state is TaskState.CANCELED
    assert talk.say("我的订单").task_id != quote.task_id
    assert quote.get().state is TaskState.CANCELED


def test_an_expired_context_is_replayed_without_one(samples):
    talk = samples["schedule-agent"].conversation()
    ended = talk.say("结束对话")
    turn = talk.say("明早七点半赶飞机，帮我安排")
    assert (turn.replayed, turn.state) == (True, TaskState.COMPLETED)
    assert talk.context_id == turn.context_id != ended.context_id


def test_sign_in_long_task_chips_opening_and_blocking_send(samples):
    ride = samples["ride-agent"]
    talk = ride.conversation()
    assert talk.say("查看企业账单").state is TaskState.AUTH_REQUIRED
    assert talk.say("已登录").state is TaskState.COMPLETED
    assert talk.say("跟踪行程").ui_session["action"] == "CREATE"
    assert talk.ui_ready().finish().state is TaskState.COMPLETED
    assert talk.suggest().suggestions
    assert talk.opening().opening["openingText"]
    assert len(talk.say("我的订单", streaming=False).frames) == 1


def test_data_and_file_parts_go_out_as_a2a_writes_them(samples):
    turn = samples["ride-agent"].say("我的订单", {"n": 1}, Part.of_file(b"hi", filename="a.txt"))
    parts = json.loads(turn.request.raw)["params"]["message"]["parts"]
    assert [parts[0]["text"], parts[1]["data"], parts[2]["raw"]] == ["我的订单", {"n": 1}, "aGk="]


def test_raw_strings_and_wrong_ids_are_sent_as_given(samples):
    ride = samples["ride-agent"]
    assert ride.send_raw("{").finish().error.code == -32603
    assert ride.send(Op.CANCEL, task_id="none").finish().error.code == -32001


def test_unknown_agents_and_skills_are_named(samples):
    with pytest.raises(KeyError, match="Did you mean `ride-agent`"):
        samples["ride"]
    with pytest.raises(UsageError, match="these do: none"):
        samples.with_skill("submarine")


def test_leaving_the_block_raises_what_the_rules_found_and_puts_the_phone_back(tmp_path):
    with Rig(tmp_path, settings={"timeouts": {"settle_ms": 300}}) as rig:
        with pytest.raises(AgentFault, match="artifact-after-end"), hmbridge.connect(rig.config) as agents:
            agents["faulty-agent"].say("late-artifact 60")
        assert rig.left_behind() == []
