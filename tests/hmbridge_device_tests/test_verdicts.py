"""The shipped suites on agents that are written by hand, as plainly as phones let their authors get away with."""

import shutil
from string import Template

import pytest

from hmbridge.checking import check_file
from tests.rig import FAULTY_APP, Rig

# It greets late, parses with no try, has one context and no cancel, and never guards sendData.
AGENT = Template("""
import { AgentExtensionAbility } from '@kit.AbilityKit';
let busy = false;
export default class LegacyAgent extends AgentExtensionAbility {
  asked = '';
  onConnect(want, proxy) { setTimeout(() => proxy.sendData('welcome'), 2); }
  onData(proxy, data) {
    const { id, method, params } = JSON.parse(data);
    const send = (body) => proxy.sendData(JSON.stringify({ jsonrpc: '2.0', id, ...body }));
    if (method !== 'SendStreamingMessage' || busy) {
      return send({ error: { code: busy ? 99911113 : -32601, message: 'no' } });
    }
    const taskId = (params.message.taskId && this.asked) || params.message.messageId;
    const end = (state, text) => {
      const message = { messageId: id, role: 'ROLE_AGENT', parts: [{ text }] };
      send({ result: { statusUpdate: { taskId, contextId: 'c', status: { state: 'TASK_STATE_' + state, message } } } });
    };
    setTimeout(() => {
      send({ result: { task: { id: taskId, contextId: 'c', status: { state: 'TASK_STATE_WORKING' } } } });
      $work
    }, 5);
  }
}
""")
ASKS = """
this.asked ? end('COMPLETED', 'paid') : end('INPUT_REQUIRED', 'sure?');
this.asked = this.asked ? '' : taskId;
"""
ONE_AT_A_TIME = "busy = true; setTimeout(() => { busy = false; end('COMPLETED', 'done'); }, 300);"


def app_with(tmp_path, source):
    app = shutil.copytree(FAULTY_APP, tmp_path / "app")
    (app / "entry/src/main/ets/agents/LegacyAgent.ets").write_text(source, "utf-8")
    return app


def suites(tmp_path, work, say, *arguments, **timeouts):
    app = app_with(tmp_path, AGENT.substitute(work=work))
    settings = {"app": {"agent": "legacy-agent"}, "scenario": [{"name": "s", "say": say}], "timeouts": timeouts}
    with Rig(tmp_path, app, settings=settings) as rig:
        outcome = rig.hmbridge_test("--samples", "2", "--", *arguments)
    return outcome, {name: outcome.folder / test["evidence"]["recording"] for name, test in outcome.tests.items()}


def test_an_agent_that_takes_anything_for_a_yes_passes_and_pays_once(tmp_path):
    outcome, recordings = suites(tmp_path, ASKS, ["book", "yes"])
    assert outcome.status == 0, outcome.output
    paid = {name: count for name, path in recordings.items() if (count := path.read_text("utf-8").count("paid"))}
    assert paid == {"test_scenario[legacy-agent-s]": 1}
    assert outcome.outcomes["test_cancel_a_question"] == outcome.outcomes["test_context_is_reused"] == "not-exercised"


def test_an_agent_that_serves_one_request_at_a_time_gets_warnings_only(tmp_path):
    outcome, recordings = suites(tmp_path, ONE_AT_A_TIME, ["hello"], "-k", "two_tasks or during_work")
    assert outcome.status == 0, outcome.output
    assert "thrown-off" in {
        finding.rule for finding in check_file(recordings["test_two_tasks_in_one_context"]).findings
    }
    assert outcome.outcomes["test_cancel_during_work[legacy-agent-s]"] == "not-exercised"


def test_a_task_that_trickles_for_ever_is_waited_for_once(tmp_path):
    trickles = "setInterval(() => end('WORKING', '.'), 50);"
    outcome, recordings = suites(tmp_path, trickles, ["hello"], "-k", "latency or streaming", turn_s=1)
    assert (outcome.status, set(outcome.outcomes.values())) == (1, {"failed"})
    assert sum(path.read_text("utf-8").count('"kind":"request"') for path in recordings.values()) == 1
    for path in recordings.values():
        assert [finding.rule for finding in check_file(path).findings if finding.fails] == ["no-ending"]


@pytest.mark.parametrize(
    ("mode", "member"),
    [
        ("extension", "constructor() { super(); throw new Error('planted'); }"),
        ("system", "onConnect() { throw new Error('planted'); }"),
        ("system", "onData() { throw new Error('planted'); }"),
    ],
)
def test_a_crash_that_no_relay_saw_is_the_agents_fault_and_shows_its_stack(tmp_path, mode, member):
    source = f"{AGENT.template.splitlines()[1]}\nexport default class A extends AgentExtensionAbility {{ {member} }}"
    settings = {"app": {"agent": "legacy-agent"}, "timeouts": {"relay_s": 5} if mode == "extension" else {}}
    with Rig(tmp_path, app_with(tmp_path, source), mode=mode, settings=settings) as rig:
        outcome = rig.pytest("def test_it(agent): agent.say('hello')")
    assert (outcome.status, "planted" in outcome.tests["test_it"]["message"]) == (1, True), outcome.output
