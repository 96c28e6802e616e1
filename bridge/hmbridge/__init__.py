"""Play Xiaoyi against a HarmonyOS app's agents."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hmbridge.agent import Agent, Agents
    from hmbridge.config import Config, Scenario
    from hmbridge.config_file import load_config
    from hmbridge.connecting import connect
    from hmbridge.conversation import Conversation, Turn
    from hmbridge.errors import AgentFault, HarnessLimit, HmbridgeError, LabFault, UsageError
    from hmbridge.protocol import Artifact, Card, Finding, Op, Part, TaskState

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

# Lightest first. A name loads on first use, so that commands which need no phone do not pay for the link.
_HOMES = ("errors", "protocol", "config", "config_file", "conversation", "agent", "connecting")


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in _HOMES:
            if found := getattr(import_module(f"{__name__}.{home}"), name, None):
                globals()[name] = found
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
