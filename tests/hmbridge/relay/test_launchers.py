"""The modes in which the phone, or Xiaoyi, has a say in how we reach the agent."""

from contextlib import ExitStack

import pytest

from hmbridge import AgentFault, HarnessLimit, LabFault
from hmbridge.connecting import open_bench
from hmbridge.lab.observer import Observer
from hmbridge.relay.app_processes import AGENT_ID
from hmbridge_virtual import SAMPLE_APP
from tests.rig import Rig

BUNDLE = "org.hmbridge.sample.ride"


class User(Observer):
    """Does what it is asked to."""

    def __init__(self, **deeds):
        self.deeds = deeds
        self.heard = []

    def say(self, text):
        for words, deed in self.deeds.items():
            if words in text:
                self.heard.append(words)
                deed()


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path, SAMPLE_APP, mode="extension") as rig:
        yield rig


def test_xiaoyi_takes_over_and_we_wait_until_it_has_left(rig):
    visit = rig.enter_context(ExitStack())
    user = User(Close=visit.close)
    with open_bench(rig.config, user) as bench:
        ride = bench.agents["ride-agent"]
        turn = ride.conversation().start("比较所有车型")
        visit.enter_context(rig.phones[0].xiaoyi(BUNDLE, "ride-agent"))
        with pytest.raises(LabFault, match="Xiaoyi took the agent over"):
            turn.finish(), ride.listen(5)
        assert bench.end().findings == []

        bench.prepare(ride.spec)
        assert ride.say("我的订单").artifacts
        assert user.heard == ["Close"]


@pytest.mark.parametrize("keeps_the_instance", [True, False])
def test_a_phone_that_refuses_the_start_has_the_user_open_the_agent_once(rig, keeps_the_instance):
    phone, visit = rig.phones[0], rig.enter_context(ExitStack())
    phone.refuse_extension_start = True

    def leave():
        if keeps_the_instance:
            phone.refuse_extension_start = False
            bench.phone.start(BUNDLE, ride.spec.ability, module="entry", parameters={AGENT_ID: ride.id})
        visit.close()

    user = User(Open=lambda: visit.enter_context(phone.xiaoyi(BUNDLE, "ride-agent")), Close=leave)
    with open_bench(rig.config, user) as bench:
        ride = bench.agents["ride-agent"]
        for _ in range(2):
            if keeps_the_instance:
                assert ride.say("我的订单").artifacts
            else:
                with pytest.raises(HarnessLimit, match="only while Xiaoyi is connected"):
                    ride.say("我的订单")
    assert user.heard == ["Open", "Close"]


def test_in_system_mode_too_an_agent_that_holds_its_thread_is_no_lab_fault(tmp_path):
    settings = {"timeouts": {"first_frame_s": 1, "idle_s": 1, "blocked_s": 1.5}}
    with Rig(tmp_path, mode="system", settings=settings) as rig, open_bench(rig.config, Observer()) as bench:
        bench.agents["faulty-agent"].listen(0)
        with pytest.raises(AgentFault, match="thread-blocked"):
            bench.agents["faulty-agent"].say("block")
