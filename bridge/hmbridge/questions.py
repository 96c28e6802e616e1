"""Whether an agent could take the next message for the answer to a question that it asked in another conversation."""

from collections.abc import Iterable

from hmbridge.config import Scenario
from hmbridge.protocol import Exchange


class Questions:
    def __init__(self, scenarios: Iterable[Scenario]) -> None:
        # Some agents ask in a COMPLETED task, and then only the scenario shows that a confirmation comes next.
        self._leading = {text for scenario in scenarios if not scenario.repeatable for text in scenario.say[:-1]}
        self._latest: Exchange | None = None
        self._contexts: set[str] = set()

    def note(self, message: Exchange) -> None:
        self._note_context()
        self._latest = message

    def asks(self, message: Exchange) -> bool:
        """Whether what comes next in its context could be taken for a yes."""
        return bool(message.state and message.state.suspended) or message.request.prompt in self._leading

    @property
    def kept_apart(self) -> bool:
        """Until it has issued two contexts, the agent may have only one for all conversations."""
        self._note_context()
        return len(self._contexts) > 1

    @property
    def may_mistake(self) -> bool:
        latest = self._latest
        if latest is None or latest.error or self.kept_apart:
            return False
        return self.asks(latest) or not (latest.state and latest.state.terminal)  # or it asks once we stop listening

    def _note_context(self) -> None:
        if len(self._contexts) < 2 and self._latest and self._latest.context_id:
            self._contexts.add(self._latest.context_id)
