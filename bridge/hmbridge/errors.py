"""The ways a run can go wrong. Each names the side at fault and carries its exit status."""


class HmbridgeError(Exception):
    """A failure whose message is written for the user: what happened, where, and what to do next."""

    exit_status: int


class AgentFault(HmbridgeError, AssertionError):
    """The agent broke a rule or a budget."""

    exit_status = 1


class UsageError(HmbridgeError):
    """A file, an option or a call is wrong."""

    exit_status = 2


class LabFault(HmbridgeError):
    """hdc, the cable, the relay or the phone's condition failed. It says nothing about the agent."""

    exit_status = 3


class HarnessLimit(LabFault):
    """The agent needs something that this mode or phone cannot give it, so trying again would not help."""
