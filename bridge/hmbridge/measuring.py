"""Taking timings: warm-up left out, cold apart from warm, failures counted, nothing tried twice."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from hmbridge.agent import Agent
from hmbridge.config import Config, Scenario
from hmbridge.conversation import Turn
from hmbridge.errors import AgentFault
from hmbridge.lab.guards import Guards
from hmbridge.protocol import TaskState

WARM_METRICS = ("first_frame", "first_content", "chunk_gap", "total")
# The budget has failed by then, and each further time-out would only cost its wait.
FAILURES_IN_A_ROW = 3


@dataclass(frozen=True)
class Measurement:
    number: int  # of the turn in its scenario, from 1
    turn: Turn
    timings: dict[str, list[float]]
    problem: str  # why the turn failed; empty if it did not


Round = list[Measurement]


def unexpected_ending(turn: Turn, expected: str | None) -> str:
    """What is wrong with how the turn ended, if anything. With no expectation, it must at least not fail."""
    if turn.error:
        ending = f'the error {turn.error.code} "{turn.error.message}"'
    elif turn.state is None or turn.state.active:
        ending = "no final state"
    elif turn.state.value == expected or not (expected or turn.state in (TaskState.FAILED, TaskState.REJECTED)):
        return ""
    else:
        ending = turn.state.name
    wanted = f"the scenario expects {TaskState(expected).name}" if expected else "the scenario should succeed"
    return f'"{turn.request.prompt}" ended with {ending}, and {wanted}:\n{turn.story}'


def expected_state(scenario: Scenario, number: int) -> str | None:
    return scenario.expect[number - 1] if scenario.expect else None


def warm_rounds(agent: Agent, scenario: Scenario, guards: Guards, *, warmup: int, samples: int) -> Iterator[Round]:
    cool = warmup

    def play() -> Round:
        nonlocal cool
        if guards.check():
            cool = warmup
        for _ in range(cool + FAILURES_IN_A_ROW):
            measured = _play(agent, scenario, scenario.safe_to_repeat, WARM_METRICS)
            if measured[-1].problem:
                cool = warmup  # its process may have been replaced
                return measured
            if cool == 0 and measured[0].turn.cold_first_frame_ms is None:
                return measured
            cool = max(0, cool - 1)
        problem = "The agent needed a new process for every turn, so none was warm."
        return [Measurement(1, measured[0].turn, {metric: [] for metric in WARM_METRICS}, problem)]

    return _rounds(play, samples)


def cold_rounds(agent: Agent, scenario: Scenario, guards: Guards, *, samples: int) -> Iterator[Round]:
    def play() -> Round:
        guards.check()
        agent.restart()
        return _play(agent, scenario, scenario.say[:1], ["cold_first_frame"])

    return _rounds(play, samples)


def warm_samples(config: Config, scenario: Scenario) -> int:
    return scenario.samples or config.latency.samples


def cancel_samples(config: Config, scenario: Scenario) -> int:
    """Each one sends the prompt once more, so they are a tenth as many unless a budget hangs on them."""
    samples = warm_samples(config, scenario)
    return samples if "cancel" in config.budgets | scenario.budgets else max(1, samples // 10)


def cancel_rounds(agent: Agent, scenario: Scenario, guards: Guards, *, samples: int) -> Iterator[Round]:
    """A round is empty where the turn ended before the cancel could reach it, or the agent has no cancel."""
    ignores_cancels = False

    def play() -> Round:
        nonlocal ignores_cancels
        if ignores_cancels:
            return []
        guards.check()
        turn = agent.afresh().start(scenario.say[0])
        try:
            turn.wait_until(lambda: turn.artifacts or TaskState.WORKING in turn.states)
            if not turn.ended and turn.task_id:
                ignores_cancels = not turn.cancel().answered
            turn.finish()
        except AgentFault as fault:
            return [Measurement(1, turn, {"cancel": []}, str(fault))]
        return [] if turn.cancel_ms is None else [Measurement(1, turn, {"cancel": [turn.cancel_ms]}, "")]

    return _rounds(play, samples)


def _rounds(play: Callable[[], Round], count: int) -> Iterator[Round]:
    fruitless = 0
    for _ in range(count):
        measured = play()
        yield measured
        fruitless = fruitless + 1 if not measured or measured[-1].problem else 0
        if fruitless == FAILURES_IN_A_ROW:
            return


def _play(agent: Agent, scenario: Scenario, prompts: list[str], metrics: Collection[str]) -> Round:
    talk, measured = agent.afresh(), []
    for number, prompt in enumerate(prompts, 1):
        turn = talk.start(prompt)
        with suppress(AgentFault):
            turn.finish()
        problem = "\n\n".join(str(finding) for finding in turn.findings if finding.fails)
        problem = problem or unexpected_ending(turn, expected_state(scenario, number))
        if turn.replayed:
            problem = problem or f'The agent let the context expire before "{prompt}", so the turn was sent twice.'
        timings = {metric: values for metric, values in turn.timings().items() if metric in metrics}
        measured.append(Measurement(number, turn, {metric: [] for metric in metrics} if problem else timings, problem))
        if problem:
            break
    return measured
