"""A running relay: its process on the phone, the forward to it and the link over that."""

import json
import re
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

from hdc_wrappers import CommandFailed, CrashLog, HdcError
from hmbridge.app.agents import AgentSpec
from hmbridge.config import Config
from hmbridge.errors import AgentFault, LabFault
from hmbridge.lab.leases import Lease
from hmbridge.lab.observer import Observer
from hmbridge.relay.app_processes import is_extension, is_running
from hmbridge.relay.launchers import LAUNCHERS, DiedStarting, Launcher, scrub
from hmbridge.relay.link import Link, LinkLost
from hmbridge.target import Target
from hmbridge.waiting import poll

REDIAL_S = 3  # a relay that has lost its host announces itself at once, or within 2 s through hilog
_QUOTED_CHARS = 4_000  # of a crash report
_LOOKS = 5
_LOOK_EVERY_S = 0.05


class RelayProcess:
    def __init__(self, lease: Lease, target: Target, config: Config, observer: Observer) -> None:
        self.phone = lease.phone
        self.link: Link | None = None
        self.pids: set[int] = set()  # of every relay so far, for slicing the log
        self._lease = lease
        self._target = target
        self._config = config
        self._observer = observer
        self._launcher: Launcher | None = None
        self._agent: AgentSpec | None = None
        self._forward = ExitStack()
        self._ports: tuple[int, int] | None = None
        self._started_at = 0.0

    @property
    def agent(self) -> AgentSpec | None:
        """The agent that the relay was last started for."""
        return self._agent

    @property
    def bundle(self) -> str:
        """The app whose process holds the relay."""
        return self._launcher.bundle if self._launcher else ""

    @property
    def opened_by_user(self) -> bool:
        return self._launcher is not None and self._launcher.opened_by_user

    def reaches(self, agent: AgentSpec) -> bool:
        return self._launcher is not None and self._launcher.reaches(agent)

    def start(self, agent: AgentSpec, launcher: type[Launcher] | None = None) -> Link:
        """Launch a relay that reaches this agent, in place of any earlier one, and link to it."""
        self.stop()
        self._started_at = self.phone.now()
        self._agent = agent
        self._launcher = (launcher or LAUNCHERS[self._config.app.mode])(self.phone, self._target, self._config, agent)
        self._launcher.launch(self._observer.say)
        try:
            return self.dial(timeout=self._launcher.patience_s)
        except DiedStarting:
            if crash := self.crash_log():
                raise AgentFault(f"{agent.bundle} crashed while loading:\n{crash.text[:_QUOTED_CHARS]}") from None
            raise

    def dial(self, *, timeout: float = REDIAL_S, new_forward: bool = False) -> Link:
        """Open a new link to the relay that is running."""
        self.hang_up()
        if new_forward:
            self._remove_forward()
        # hdc accepts a connection before anything listens behind it, and a token from hilog may be spent.
        retrying = Retrying(
            retry=retry_if_exception_type(LinkLost), stop=stop_after_attempt(2), wait=wait_fixed(0.1), reraise=True
        )
        try:
            return retrying(self._dial, timeout)
        except LinkLost as lost:
            raise LabFault(f"{self.phone.serial}: {lost}. Run `hmbridge doctor`.") from None

    def _dial(self, timeout: float) -> Link:
        launcher = self._launcher
        if launcher is None:
            raise LabFault(f"{self.phone.serial}: no relay is running.")
        announced = launcher.announcement(timeout)
        self.pids.add(announced.pid)
        if launcher.started_by_us:
            self._lease.traces.relays = [(launcher.bundle, announced.pid)]
        port = self._forward_to(announced.port)
        link = Link(self.phone.hdc.host, port, announced.token, min(timeout, self._config.timeouts.blocked_s))
        launcher.spend()
        self.link = link
        for agent in filter(launcher.reaches, self._target.agents.values()):
            facts = {name: getattr(agent, name) for name in ("id", "bundle", "module", "ability", "card")}
            link.send("declare", agent.id, json.dumps(facts))
        return link

    def _forward_to(self, device_port: int) -> int:
        if self._ports is None or self._ports[1] != device_port:
            self._remove_forward()
            self._ports = (self._forward.enter_context(self.phone.forward(device_port)), device_port)
            self._lease.traces.forwards = [self._ports]
        self._lease.save()
        return self._ports[0]

    def _remove_forward(self) -> None:
        self._forward.close()
        self._ports = None
        self._lease.traces.forwards = []

    def hang_up(self) -> None:
        if self.link is not None:
            self.link.close()
            self.link = None

    def stop(self, *, force: bool = False) -> None:
        """End the relay if we started it. `force` ends the app's processes whoever started them."""
        launcher, self._launcher = self._launcher, None
        self.hang_up()
        if launcher is None or self._agent is None:
            return
        self._remove_forward()
        # An unreachable phone keeps its traces in the lease, for the next run to clear.
        with suppress(HdcError):
            for bundle in {launcher.bundle, self._agent.bundle} if force else {launcher.bundle}:
                if force or launcher.started_by_us:
                    self.phone.stop(bundle)
            self._lease.traces.relays = []
        launcher.close()
        self._lease.save()

    def leave_running(self) -> None:
        """Xiaoyi is using the process now, so it is no longer ours to end."""
        if self._launcher is not None:
            self._launcher.started_by_us = False
            self._lease.traces.relays = []

    def holds_its_thread(self, agent: AgentSpec) -> bool:
        """Whether the agent's process is on the CPU most times we look. A frozen or cut-off one is not.

        Not every time: a loop that allocates waits now and then for the collector's threads.
        """
        relay_pid = self.link.hello.pid if self.link and self._config.app.mode != "system" else None

        def busy() -> bool:
            time.sleep(_LOOK_EVERY_S)
            running = [process for process in self.phone.processes(agent.bundle) if process.busy]
            return any(p.pid == relay_pid if relay_pid else is_extension(p) for p in running)

        return sum(busy() for _ in range(_LOOKS)) > _LOOKS / 2

    def crash_log(self) -> CrashLog | None:
        """The system's report of this relay's process, if it has crashed."""
        if self._agent is None or self._launcher is None:
            return None
        bundle, pid = self._agent.bundle, self.link.hello.pid if self.link else None
        if is_running(self.phone, self.bundle, pid):
            return None

        def about_this_process(log: CrashLog) -> bool:
            # A name gives the time to a second only, so it may be an earlier relay's.
            named = re.search(r"^Pid: ?(\d{1,10})", log.text, re.MULTILINE | re.IGNORECASE)
            return named is None or (int(named[1]) == pid if pid else int(named[1]) not in self.pids)

        with suppress(CommandFailed):  # a phone that keeps its reports to itself must not hide why we asked
            return self._await_crash_log(bundle, about_this_process)
        return None

    def unwitnessed_crash(self, agent: AgentSpec) -> str:
        """The start of the system's report, where no relay was in the agent's process to tell of a crash, or "".

        A system relay lives in another app, and an extension's does not start if the agent's constructor throws.
        """
        if self._config.app.mode != "hosted":
            with suppress(HdcError):
                if log := self._await_crash_log(agent.bundle, lambda _: True):
                    return log.text[:_QUOTED_CHARS].rstrip()
        return ""

    def _await_crash_log(self, bundle: str, wanted: Callable[[CrashLog], bool]) -> CrashLog | None:
        """The newest wanted one since the relay was started, without the relay's tokens."""

        def newest() -> CrashLog | None:
            return next(filter(wanted, reversed(self.phone.crash_logs(bundle, since=self._started_at))), None)

        # The system writes it after the process has gone, and first gathers stacks and the log.
        log = poll(newest, self._config.timeouts.blocked_s)
        return CrashLog(log.name, scrub(log.text)) if log else None
