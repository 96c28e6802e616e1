"""Getting a phone back to work between tests, by the mildest step that does it."""

from collections.abc import Callable

from tenacity import Retrying, retry_if_exception, stop_after_attempt, stop_after_delay, wait_fixed

from hdc_wrappers import HdcError
from hmbridge.app.agents import AgentSpec
from hmbridge.commands import run_commands
from hmbridge.errors import HarnessLimit, LabFault
from hmbridge.lab.phones import require_answer
lazy from hmbridge.lab.bench import Bench

BOOT_S = 240

Step = tuple[str, Callable[[], object]]


class PhoneBroken(LabFault):
    """No step that the lab's settings allow brought the phone back."""


def is_lab_trouble(error: BaseException) -> bool:
    """Whether trying again, or on another phone, could help."""
    return isinstance(error, LabFault | HdcError) and not isinstance(error, HarnessLimit)


def keep_trying[T](action: Callable[[], T], seconds: float) -> T:
    """Do it again after each lab trouble, until the time is up."""
    retry = retry_if_exception(is_lab_trouble)
    return Retrying(retry=retry, stop=stop_after_delay(seconds), wait=wait_fixed(0.2), reraise=True)(action)


def recover(bench: Bench, agent: AgentSpec) -> str:
    """Try the steps in rising order until the relay says hello, and name the one that did it."""
    steps = _link_steps(bench, agent) + _phone_steps(bench, agent)
    retrying = Retrying(retry=retry_if_exception(is_lab_trouble), stop=stop_after_attempt(len(steps)), reraise=True)
    name = ""
    try:
        for attempt in retrying:
            name, step = steps[attempt.retry_state.attempt_number - 1]
            with attempt:
                step()
    except (LabFault, HdcError) as error:
        if not is_lab_trouble(error):
            raise
        raise PhoneBroken(f"{bench.phone.serial} stayed broken after {name}: {error}") from None
    return name


def _link_steps(bench: Bench, agent: AgentSpec) -> list[Step]:
    try:
        require_answer(bench.phone)
        bench.keep_awake()  # the screen may have gone off, and a frozen relay then only needs thawing
    except HdcError:
        return []  # each of these would only wait out its time-out
    session, relay = bench.session, bench.relay
    return [
        ("a new link", lambda: session.adopt(relay.dial(), agent)),
        ("a new forward", lambda: session.adopt(relay.dial(new_forward=True), agent)),
        ("a new relay", lambda: session.restart(agent)),
    ]


def _phone_steps(bench: Bench, agent: AgentSpec) -> list[Step]:
    phone, config, console = bench.phone, bench.config, bench.console

    def then_start_over(action: Callable[[], object], wait_s: float) -> Callable[[], None]:
        def start_over() -> None:
            phone.reconnect(wait_s)
            bench.keep_awake()
            bench.session.restart(agent)

        def step() -> None:
            action()
            keep_trying(start_over, wait_s)  # a loose cable drops out again, and that is no broken phone

        return step

    def power_cycle() -> None:
        run_commands(config.lab.power_cycle, config, setting="power_cycle", failure=LabFault, env=bench.environment)

    steps: list[Step] = [("reconnecting", then_start_over(bool, config.lab.reconnect_s))]
    if console:
        restart_daemon = then_start_over(lambda: console.restart_daemon(config.lab.reconnect_s), config.lab.reconnect_s)
        steps.append(("restarting hdc's daemon from the console", restart_daemon))
    if config.lab.reboot:
        steps.append(("a reboot", then_start_over(lambda: (console or phone).reboot(BOOT_S), BOOT_S)))
    if config.lab.power_cycle:
        steps.append(("a power cycle", then_start_over(power_cycle, BOOT_S)))
    return steps
