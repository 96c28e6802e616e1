"""Whether the agent has crashed, where no relay was in its process to say so."""

from contextlib import suppress

from hdc_wrappers import HdcError
from hmbridge.app.agents import AgentSpec
from hmbridge.config import Config
from hmbridge.relay.launchers import scrub
from hmbridge.relay.process import RelayProcess
from hmbridge.waiting import poll

_MAX_REPORT_CHARS = 4_000


class Inquest:
    """A system relay lives in another app, and an extension's does not start if the agent's constructor throws."""

    def __init__(self, relay: RelayProcess, config: Config) -> None:
        self._phone = relay.phone
        self._config = config
        self._since: float | None = None

    def begin(self) -> None:
        """Crashes before now have been accounted for."""
        if self._config.app.mode != "hosted":
            self._since = self._phone.now()

    def report_on(self, agent: AgentSpec) -> str:
        """The system's report, which it writes some time after the process has gone. Empty if there is none."""
        if (since := self._since) is not None:
            with suppress(HdcError):
                limit = self._config.timeouts.blocked_s
                if logs := poll(lambda: self._phone.crash_logs(agent.bundle, since=since) or None, limit):
                    return scrub(logs[-1].text)[:_MAX_REPORT_CHARS].rstrip()
        return ""
