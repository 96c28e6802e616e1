"""Play Xiaoyi against a HarmonyOS app's agents."""

lazy from hmbridge.agent import Agent, Agents
lazy from hmbridge.config import Config, Scenario
lazy from hmbridge.config_file import load_config
lazy from hmbridge.connecting import connect
lazy from hmbridge.conversation import Conversation, Turn
lazy from hmbridge.errors import AgentFault, HarnessLimit, HmbridgeError, LabFault, UsageError
lazy from hmbridge.protocol import Artifact, Card, Finding, Op, Part, TaskState

__all__ = [
    "Agent",
    "AgentFault",
    "Agents",
    "Artifact",
    "Card",
    "Config",
    "Conversation",
    "Finding",
    "HarnessLimit",
    "HmbridgeError",
    "LabFault",
    "Op",
    "Part",
    "Scenario",
    "TaskState",
    "Turn",
    "UsageError",
    "connect",
    "load_config",
]
