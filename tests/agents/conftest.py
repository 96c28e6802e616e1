"""Our agents run on a virtual phone, and a stand-in Xiaoyi talks to them with the checker listening."""

import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from hdc_wrappers.packages import read_package
from hmbridge.app.agents import find_agents
from hmbridge.protocol import DIALECTS, AgentProfile, Checker, Op, Part
from hmbridge.protocol.events import Event, Kind
from hmbridge_virtual import FLIGHT_APP, SAMPLE_APP, VirtualLab
from hmbridge_virtual.build import build_packages

FAULTY_APP = Path(__file__).parent / "faulty_app"
PROJECTS = {"ride-agent": SAMPLE_APP, "schedule-agent": SAMPLE_APP, "flight-agent": FLIGHT_APP}


class Caller:
    def __init__(self, xiaoyi, agent, dialect):
        self.xiaoyi = xiaoyi
        self.findings = []
        self._agent = agent
        self._dialect = DIALECTS[dialect]
        profile = AgentProfile(agent.streaming, agent.bundle, agent.ui_abilities)
        self._checker = Checker(self.findings.append, dialect=self._dialect, profile=profile)

    @property
    def rules(self):
        return [finding.rule for finding in self.findings]

    def request(self, said=None, *, op=Op.STREAM, after=None, **ids):
        """`after` continues that exchange's task and context."""
        parts = [] if said is None else [Part.of_text(said) if isinstance(said, str) else Part.of_data(said)]
        ids = {"task_id": after.task_id, "context_id": after.context_id} | ids if after else ids
        return self._dialect.request(op, self._agent.id, parts=parts, **ids)

    def send(self, raw):
        exchange = self._feed(Kind.REQUEST, raw)
        self.xiaoyi.send(raw)
        return exchange

    def start(self, *said, **how):
        return self.send(self.request(*said, **how))

    def say(self, *said, **how):
        return self.finish(self.start(*said, **how))

    def finish(self, exchange):
        self.listen(lambda: exchange.ended)
        return exchange

    def listen(self, until):
        while not until():
            self._feed(Kind.FRAME, self.xiaoyi.receive(20))

    def _feed(self, kind, raw):
        return self._checker.feed(Event(kind, raw=raw, phone_ns=time.monotonic_ns()))


class Bench:
    def __init__(self, lab, folders):
        self.phone = lab.phones[0]
        self.agents = {}
        self._device = lab.hdc().device()
        self._folders = folders

    def install(self, project):
        (package,) = build_packages(project, self._folders.mktemp("haps"), release=True)
        self._device.install(package)
        for agent in find_agents(read_package(package).modules):
            self.agents[agent.id] = agent
            # A started agent outlives its connections, so the tests share its process and it must bear reconnects.
            parameters = {"ohos.agentruntime.params.AgentId": agent.id}
            self._device.start(agent.bundle, agent.ability, module=agent.module, parameters=parameters)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with VirtualLab() as lab:
        yield Bench(lab, tmp_path_factory)


@pytest.fixture
def call(bench):
    with ExitStack() as connections:

        def connect(agent_id, dialect="xiaoyi"):
            if agent_id not in bench.agents:
                bench.install(PROJECTS.get(agent_id, FAULTY_APP))
            agent = bench.agents[agent_id]
            return Caller(connections.enter_context(bench.phone.xiaoyi(agent.bundle, agent_id)), agent, dialect)

        yield connect
