"""Why the relay could not carry out a command, whose fault that is, and what to do."""

from hmbridge.errors import AgentFault, HarnessLimit, HmbridgeError, LabFault, UsageError
from hmbridge.relay.link import Refusal

SYSTEM_ONLY = (
    "Only a system app may connect to an agent, and a retail phone trusts no such signature of yours. "
    'Use mode "hosted" or "extension" there; "system" is for OpenHarmony boards and engineering phones.'
)
ONLY_WITH_XIAOYI = (
    "This phone runs the extension only while Xiaoyi is connected, and we never drive it beside Xiaoyi. "
    'Test in mode "hosted", and use `hmbridge watch` for the real extension.'
)
_LINT = "Run `hmbridge lint` on the package."


class NotRunning(HarnessLimit):
    """The extension has no instance of the agent, or not yet."""


_MEANINGS: dict[int, tuple[type[HmbridgeError], str]] = {
    1: (UsageError, "The relay does not know this agent. Run `hmbridge init` again and rebuild."),
    2: (LabFault, "Xiaoyi took the agent over, and we never drive it beside Xiaoyi. Leave Xiaoyi alone during a run."),
    3: (NotRunning, ONLY_WITH_XIAOYI),
    4: (HarnessLimit, "The app's HmbridgeSetup.ets threw. Mend it and rebuild."),
    5: (UsageError, "A phone carries about 200,000 bytes in one request. Send less."),
    201: (HarnessLimit, "The relay app lacks ohos.permission.CONNECT_AGENT. Allow it in the signing profile's ACL."),
    202: (HarnessLimit, SYSTEM_ONLY),
    16000001: (AgentFault, f"The phone has no such ability. {_LINT}"),
    16000002: (AgentFault, f"The ability is not of type agent, or does not match its card. {_LINT}"),
    16000004: (AgentFault, 'The ability is not exported. Set "exported": true in module.json5.'),
    16000005: (HarnessLimit, "The ability asks its callers for a permission. Give that to the relay app."),
    16000008: (LabFault, "The app's crowd-testing period has ended. Install a newer build."),
    16000012: (LabFault, "The phone's app control blocks this app. Lift the block."),
    16000013: (LabFault, "The organization's device management blocks this app. Ask its administrator."),
    16000050: (LabFault, "The platform had an internal error. Try again, or restart the phone."),
    16000053: (LabFault, "The relay app is not in the foreground. Unlock the phone and leave the relay on top."),
    16000055: (LabFault, "Installing the atomic service on demand timed out. Install it first."),
    16000073: (LabFault, "The app clone's index is wrong. Test the app itself, not a clone."),
    35600001: (AgentFault, f"The phone has registered no card with this agent id. {_LINT}"),
    35600003: (LabFault, "The relay app is at its quota of five agents. Stop it and run again."),
    35600007: (LabFault, "The low-code agent is busy. Try again."),
}


def explain(refusal: Refusal, serial: str) -> HmbridgeError:
    kind, advice = _MEANINGS.get(refusal.code, (LabFault, "Run `hmbridge doctor`."))
    return kind(f"{serial}: cannot reach {refusal.agent}: {refusal.message.strip()} ({refusal.code})\n{advice}")
