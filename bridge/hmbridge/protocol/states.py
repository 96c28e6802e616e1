"""Task states and the moves between them: the one table behind the checker and the diagram in the docs."""

from enum import Enum, StrEnum


class Phase(Enum):
    ACTIVE = "active"
    SUSPENDED = "suspended"
    TERMINAL = "terminal"


class TaskState(StrEnum):
    SUBMITTED = "submitted", Phase.ACTIVE
    WORKING = "working", Phase.ACTIVE
    INPUT_REQUIRED = "input-required", Phase.SUSPENDED
    AUTH_REQUIRED = "auth-required", Phase.SUSPENDED
    COMPLETED = "completed", Phase.TERMINAL
    CANCELED = "canceled", Phase.TERMINAL
    FAILED = "failed", Phase.TERMINAL
    REJECTED = "rejected", Phase.TERMINAL

    phase: Phase
    active: bool
    suspended: bool
    terminal: bool

    def __new__(cls, value: str, phase: Phase = Phase.ACTIVE) -> TaskState:
        state = str.__new__(cls, value)
        state._value_ = value
        state.phase = phase
        # Plain attributes, because every frame reads them.
        state.active, state.suspended, state.terminal = (phase is each for each in Phase)
        return state

    def __repr__(self) -> str:
        return f"TaskState.{self.name}"


COMPLETED, CANCELED = TaskState.COMPLETED, TaskState.CANCELED  # quicker to reach, as in `frames`


class Cause(StrEnum):
    """What lets a task move."""

    AGENT = "the agent's work"
    REPLY = "the user's reply"
    CANCEL = "a cancel"


def in_phase(*phases: Phase) -> frozenset[TaskState]:
    return frozenset(state for state in TaskState if state.phase in phases)


TRANSITIONS: dict[tuple[Phase, Cause], frozenset[TaskState]] = {
    (Phase.ACTIVE, Cause.AGENT): in_phase(*Phase) - {TaskState.SUBMITTED},
    (Phase.SUSPENDED, Cause.REPLY): in_phase(*Phase) - {TaskState.SUBMITTED},
    (Phase.SUSPENDED, Cause.CANCEL): frozenset({TaskState.CANCELED}),
}


def _moves(*causes: Cause) -> dict[TaskState, set[TaskState]]:
    return {
        before: {after for cause in causes for after in TRANSITIONS.get((before.phase, cause), ())}
        for before in TaskState
    }


# Where a task may go from each state.
IN_A_STREAM = _moves(Cause.AGENT, Cause.REPLY)
BY_CANCEL = _moves(Cause.CANCEL)

WIRE_STATES = {f"TASK_STATE_{state.name}": state for state in TaskState}
_OTHER_SPELLINGS = {
    "cancelled": TaskState.CANCELED,
    "created": TaskState.SUBMITTED,
    "processing": TaskState.WORKING,
    **{state.value: state for state in TaskState},
}


def guess_state(spelling: str) -> TaskState | None:
    """The state that any dialect means by this word."""
    return _OTHER_SPELLINGS.get(spelling.lower().removeprefix("task_state_").replace("_", "-"))
