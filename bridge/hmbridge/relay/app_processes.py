"""An app's processes on the phone, and above all the one that holds its agent extensions."""

from hdc_wrappers import Device, Process
from hmbridge.app.agents import AgentSpec

AGENT_ID = "ohos.agentruntime.params.AgentId"


def is_running(phone: Device, bundle: str, pid: int | None) -> bool:
    return any(process.pid == pid for process in phone.processes(bundle))


def is_extension(process: Process) -> bool:
    return process.name.endswith(":agent")


def extension_is_running(phone: Device, bundle: str) -> bool:
    return any(map(is_extension, phone.processes(bundle)))


def start_extension(phone: Device, agent: AgentSpec) -> None:
    phone.start(agent.bundle, agent.ability, module=agent.module, parameters={AGENT_ID: agent.id})
