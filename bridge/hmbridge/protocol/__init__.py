"""The protocol core. It does no I/O, so the same code serves live turns, recordings and pasted frames."""

from hmbridge.protocol.catalogue import RULES, Rule
from hmbridge.protocol.checker import Checker
from hmbridge.protocol.dialects import DIALECTS, Dialect, Op, other_dialect, wrong_dialect
from hmbridge.protocol.events import Event, Kind
from hmbridge.protocol.exchange import METRICS, Exchange
from hmbridge.protocol.expectations import CONTEXT_EXPIRED
from hmbridge.protocol.findings import Finding, Moment
from hmbridge.protocol.frames import Frame, Shape
from hmbridge.protocol.parts import Artifact, Card, File, Part
from hmbridge.protocol.requests import Request
from hmbridge.protocol.states import TaskState
from hmbridge.protocol.turns import AgentProfile
from hmbridge.protocol.wire import RpcError

__all__ = [
    "CONTEXT_EXPIRED",
    "DIALECTS",
    "METRICS",
    "RULES",
    "AgentProfile",
    "Artifact",
    "Card",
    "Checker",
    "Dialect",
    "Event",
    "Exchange",
    "File",
    "Finding",
    "Frame",
    "Kind",
    "Moment",
    "Op",
    "Part",
    "Request",
    "RpcError",
    "Rule",
    "Shape",
    "TaskState",
    "other_dialect",
    "wrong_dialect",
]
