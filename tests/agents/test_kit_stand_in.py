"""The kit's stand-in, held against conversations recorded from openJiuwen's server."""

import json
import re
from pathlib import Path

import pytest

from tests.agents.builders import BUNDLE, card, profile, project

RECORDINGS = Path(__file__).parents[1] / "hmbridge/protocol/data/openjiuwen"
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")

# What the recorded agent did. It also adds an artifact after the end, which must be dropped.
AGENT = """
import { AgentExtensionAbility } from '@kit.AbilityKit';
import { createA2AServer, Role, TaskState } from '@kit.AgentFrameworkKit';
import { util } from '@kit.ArkTS';

export default class Agent extends AgentExtensionAbility {
  onCreate() {
    this.server = createA2AServer(this.context.agentCard, (op, context) => op === 'Execute' && this.run(context));
    this.server.start();
  }

  onData(proxy, data) {
    this.server.onMessage(data, (frame) => proxy.sendData(frame));
  }

  run(context) {
    const [id, said] = [context.getTaskId(), context.getUserInput()];
    this.server.updateStatus(id, { state: TaskState.WORKING });
    if (said === 'ask') {
      const message = { messageId: util.generateRandomUUID(), role: Role.AGENT, parts: [{ text: 'which?' }] };
      this.server.updateStatus(id, { state: TaskState.INPUT_REQUIRED, message });
    } else if (said !== 'hold') {
      this.server.addArtifact(id, { parts: [{ text: 'ok', mediaType: 'text/plain' }], lastChunk: true });
      this.server.updateStatus(id, { state: TaskState.COMPLETED });
      this.server.addArtifact(id, { parts: [{ text: 'late' }] });
    }
  }
}
"""


@pytest.fixture(scope="module")
def phone(bench, tmp_path_factory):
    cards = profile(card(agentId="streams", capabilities={"streaming": True}), card(agentId="does-not-stream"))
    files = {"ets/Agent.ets": AGENT, "resources/base/profile/cards.json": cards}
    bench.install(project(tmp_path_factory.mktemp("kit"), files=files))
    return bench.phone


@pytest.mark.parametrize(
    "name",
    ["blocking-send", "cancel", "finished-task", "input-required", "stream", "two-tasks-one-context", "unknown-task"],
)
def test_gives_the_recorded_frames_but_for_ids_and_times(phone, name):
    ours = {}  # by the recording's id

    def with_our_ids(line):
        return UUID.sub(lambda found: ours[found[0]], line)

    with phone.xiaoyi(BUNDLE, "streams") as xiaoyi:
        for line in (RECORDINGS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
            if "method" in json.loads(line):
                xiaoyi.send(with_our_ids(line))
                continue
            frame = xiaoyi.receive()
            ours = dict(zip(UUID.findall(line), UUID.findall(frame), strict=True)) | ours
            assert TIME.sub("", frame) == TIME.sub("", with_our_ids(line))


REQUEST = (
    '{"jsonrpc":"2.0","id":"r","method":"SendStreamingMessage",'
    '"params":{"message":{"messageId":"m","role":"ROLE_USER","parts":[]}}}'
)


@pytest.mark.parametrize(
    ("agent", "raw", "request_id", "code"),
    [
        ("streams", "{", None, -32603),
        ("streams", REQUEST.replace('"r"', "1"), None, -32603),
        ("streams", REQUEST.replace("ROLE_USER", "user"), "r", -32603),
        ("streams", REQUEST.replace("SendStreamingMessage", "MessageStream"), "r", -32601),
        ("streams", REQUEST.replace('"role"', '"contextId":"never-issued","role"'), "r", None),
        ("does-not-stream", REQUEST, "r", -32004),
    ],
    ids=range(6),
)
def test_has_that_servers_error_codes(phone, agent, raw, request_id, code):
    with phone.xiaoyi(BUNDLE, agent) as xiaoyi:
        xiaoyi.send(raw)
        reply = json.loads(xiaoyi.receive())
    assert (reply["id"], reply.get("error", {}).get("code")) == (request_id, code)
