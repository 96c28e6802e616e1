"""What `hmbridge chat` does with each line."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hdc_wrappers import HdcError
from hmbridge.agent import Agent
from hmbridge.config import Scenario
from hmbridge.conversation import Turn
from hmbridge.errors import AgentFault, HmbridgeError, LabFault, UsageError
from hmbridge.exits import exit_status_of
from hmbridge.lab.bench import Bench
from hmbridge.protocol import TaskState
from hmbridge.protocol.jsontext import string_at
from hmbridge.scenario_file import add_scenario
from hmbridge.text import excerpt, nearest
from hmbridge_cli.live import ctrl_c_as_request
from hmbridge_cli.transcript import Transcript

COMMANDS = {
    "/cancel": "Cancel the task that is waiting for your answer. Ctrl-C cancels a turn under way.",
    "/new": "Start a new context.",
    "/chips": "Ask for chips.",
    "/opening": "Ask for the opening line.",
    "/raw": "Show or hide each request and frame as it was sent.",
    "/send": "Follow it with a string, such as a JSON-RPC request, to hand the agent just that.",
    "/save": "Follow it with a name to add this context's messages to hmbridge.toml as a scenario.",
    "/help": "List these commands.",
    "/quit": "Leave, as does Ctrl-D.",
}


class Chat:
    def __init__(self, bench: Bench, agent: Agent, settings: Path) -> None:
        self.over = False
        self.offers = list(agent.spec.examples)  # what /1, /2... say
        self.transcript = Transcript(bench.judge)
        self._bench = bench
        self._agent = agent
        self._settings = settings
        self._talk = agent.conversation()
        self._said: list[Turn] = []
        self._statuses: set[int] = set()

    def exit_status(self, *, typed: bool) -> int:
        """The agent's failure outranks all else. A mistyped command counts only in a script, where nobody saw it."""
        if self._bench.judge.trial.failures:
            return AgentFault.exit_status
        return min(self._statuses - ({UsageError.exit_status} if typed else set()), default=0)

    def take(self, line: str) -> None:
        """Say the line, or obey it. What goes wrong is shown, and the talk goes on."""
        if line := line.strip():
            self._guarded(lambda: self._obey(line))

    def listen(self) -> None:
        """Show what has come since the last turn."""
        self._guarded(self._bench.session.settle)

    def show_offers(self) -> None:
        for number, offer in enumerate(self.offers, 1):
            self.transcript.note(f"  /{number}  {excerpt(offer)}")

    def _guarded(self, action: Callable[[], object]) -> None:
        try:
            action()
        except (HmbridgeError, HdcError) as error:
            self.transcript.flush()
            self._statuses.add(exit_status_of(error) or 0)
            shown = self._bench.judge.trial.findings + (self._talk.last.findings if self._talk.last else [])
            if not any(str(finding) in str(error) for finding in shown):
                self.transcript.note(str(error), "red")
            if isinstance(error, LabFault | HdcError):
                self._new("The next message starts the agent afresh.")
        self.transcript.flush()

    def _obey(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        if not line.startswith("/") or line.startswith("//"):
            self._say(line.removeprefix("/"))
            return
        offers = {f"/{number}": offer for number, offer in enumerate(self.offers, 1)}
        match word.lower():
            case "/cancel":
                self._cancel()
            case "/new":
                self._talk.reset()
                self._new("The next message starts a new context.")
            case "/chips":
                self._offer(self._talk.suggest())
            case "/opening":
                self._offer(self._talk.opening())
            case "/raw":
                self.transcript.raw = not self.transcript.raw
                self.transcript.note(f"Raw frames are {'shown' if self.transcript.raw else 'hidden'}.")
            case "/send" if rest:
                self._follow(self._agent.send_raw(rest))
            case "/save" if rest:
                self._save(rest.strip())
            case "/send" | "/save":
                raise UsageError(COMMANDS[word.lower()])
            case "/help":
                self._help()
            case "/quit" | "/exit":
                self.over = True
            case _ if word in offers:
                self.transcript.note(f"> {excerpt(offers[word])}", "green")
                self._say(offers[word])
            case _:
                raise UsageError(f"There is no command {excerpt(word)}. {nearest(word, [*COMMANDS, *offers])}")

    def _say(self, text: str) -> None:
        if self._talk.last is None:  # only now, so that a context that a lab fault ended can still be saved
            self._said = []
        turn = self._talk.start(text)
        self._said.append(turn)
        self._follow(turn)

    def _follow(self, turn: Turn) -> None:
        with ctrl_c_as_request() as pressed:
            # A broken rule has been shown by now, and the rest of the turn is still worth seeing.
            with suppress(AgentFault):
                turn.wait_until(pressed.is_set)
            if not turn.ended and pressed.is_set():
                self.transcript.note("\n  Cancelling. Another Ctrl-C leaves the chat.")
                with suppress(AgentFault):
                    turn.cancel()
                self._forget_task(turn)
            try:
                turn.finish()
            finally:
                if any(finding.rule == "flood" for finding in turn.findings):
                    self._bench.session.retire()  # nothing else stops it, and the next turn would drown
        self._offer(turn)

    def _cancel(self) -> None:
        turn = self._talk.last
        if turn is None or not turn.awaits_answer:
            raise UsageError("No task is waiting for an answer, so there is none to cancel.")
        if turn.cancel().state is TaskState.CANCELED:
            self._forget_task(turn)

    def _forget_task(self, cancelled: Turn) -> None:
        """A scenario cannot cancel, so it would go another way from here."""
        self._said = [turn for turn in self._said if turn.task_id != cancelled.task_id]

    def _new(self, note: str) -> None:
        self._talk = self._agent.conversation()
        self.transcript.note(note)

    def _offer(self, turn: Turn) -> None:
        questions = (turn.opening or {}).get("openingQuestions")
        items = turn.suggestions + (questions if isinstance(questions, list) else [])
        texts = [
            item if isinstance(item, str) else string_at(item, "reply") or string_at(item, "text") for item in items
        ]
        if any(texts):
            self.offers = list(filter(None, texts))
            self.show_offers()

    def _save(self, name: str) -> None:
        if not self._said:
            raise UsageError("This context has no message to save. Those of a cancelled task are left out.")
        ended = [turn.state.value for turn in self._said if turn.state and not turn.state.active]
        scenario = Scenario(
            name=name,
            say=[turn.request.prompt for turn in self._said],
            expect=ended if len(ended) == len(self._said) else [],
            agent=self._agent.id if len(self._bench.agents) > 1 else None,
        )
        try:
            add_scenario(self._settings, scenario)
        except OSError as error:
            raise UsageError(f"Cannot write {self._settings}: {error.strerror}. Mend that, then /save again.") from None
        self.transcript.note(
            f"Saved {len(scenario.say)} message(s) in {self._settings}. `hmbridge test` sends the first, "
            f'"{excerpt(scenario.say[0])}", many times, so it must not book, pay for or send anything.',
            "green",
        )

    def _help(self) -> None:
        others = {"/1 /2 ...": "Say an example or a chip.", "//": "Start a message with a slash."}
        for command, meaning in (COMMANDS | others).items():
            self.transcript.note(f"  {command:<10} {meaning}", "reset")
