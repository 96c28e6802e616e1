"""The checker's own notes on each request and each task, apart from what tests read in an Exchange."""

from collections.abc import Sequence
from enum import Enum

import msgspec

from hmbridge.protocol.exchange import Exchange
from hmbridge.protocol.parts import Part
from hmbridge.protocol.requests import Request
from hmbridge.protocol.states import TaskState


class Ending(Enum):
    OWN = "a frame of its own ended it"
    ELSEWHERE = "its task ended in another reply, so its own last frame may still come"
    GIVEN_UP = "we stopped waiting, so later frames prove nothing more"


OWN, ELSEWHERE, GIVEN_UP = Ending  # quicker to reach, as in `frames`


class Expectation(msgspec.Struct, frozen=True):
    """How to take the answer to a request that is out of the ordinary."""

    request: str  # "a message to a finished task"
    codes: tuple[int, ...] = ()  # the errors that may answer it, best first; empty if any answer will do


class Turn(msgspec.Struct, eq=False):
    exchange: Exchange
    request: Request
    start_ns: int | None
    line: int | None
    watched: bool = False
    pasted: bool = False
    implied: bool = False  # the request is not in the file
    odd: Expectation | None = None  # set for input that Xiaoyi never sends
    excuse: str = ""  # what else Xiaoyi is not known to send: it makes every error in the turn a warning
    suspect: str = ""  # the same, but only for a time-out or a crash
    task: Task | None = None
    resumed: bool = False
    shares_task: bool = False  # another stream of its task was open at the same time
    found_finished: bool = False  # its task had ended before the request
    ending: Ending | None = None
    gaps: bool = False  # some of its frames could not be read, so nothing is concluded from what is absent
    created_ms: float | None = None  # when a cold agent was constructed; negative, being before the request
    frames: int = 0
    chars: int = 0
    last_ms: float = 0.0
    in_flight: int = 0
    next_json: tuple[int | None, str] | None = None  # pasted: the first line of other JSON after the request
    strays: int = 0  # frames that went to no open turn while it waited
    had_task_frame: bool = False
    ui_session: bool = False  # the agent sent that directive
    answer_frames: int = 0
    awaited_chars: int = 0  # of an answer that came after a silence
    quiet_ms: float = 0.0  # the longest silence before the answer began
    quiet_until_ms: float = 0.0

    def ms_at(self, phone_ns: int | None) -> float | None:
        return None if phone_ns is None or self.start_ns is None else (phone_ns - self.start_ns) / 1e6


class Task(msgspec.Struct, eq=False):
    id: str
    context_id: str = ""
    state: TaskState | None = None
    question: Sequence[Part] = ()
    timestamp: str = ""
    streams: list[Turn] = []  # those still open
    last_stream: Turn | None = None
    cancel: Turn | None = None  # the first cancel that found it unfinished
    artifacts: dict[str, bool] = {}  # from earlier turns: id -> closed
    doubtful: bool = False  # the agent may have dropped it: there was a disconnect, a crash or an error


class AgentProfile(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the card and the package claim. None means unknown, so not checked."""

    streaming: bool | None = None
    bundle: str = ""
    ui_abilities: frozenset[tuple[str, str]] | None = None
