"""Saying beforehand how much the suites will send, since a real agent may pay for each prompt."""

from hmbridge.measuring import cancel_samples, warm_samples
from pytest_hmbridge.run import Run

# Beyond the latency suite: for each scenario, and for each agent.
_PER_SCENARIO = 6
_PER_AGENT = 25


def notice(run: Run) -> str:
    config, latency, copies = run.config, run.config.latency, len(run.models) or 1
    scenarios_by_agent = [run.scenarios(agent) for agent in run.agents()]
    scenarios = [scenario for scenarios in scenarios_by_agent for scenario in scenarios]
    measured = sum(len(each.safe_to_repeat) * (latency.warmup + warm_samples(config, each)) for each in scenarios)
    others = sum(_PER_SCENARIO + cancel_samples(config, scenario) for scenario in scenarios)
    count = measured + others + (_PER_AGENT + latency.cold_samples) * sum(map(bool, scenarios_by_agent))
    exploring = f", and explore for {config.explore.seconds:g} s an agent" if config.explore.enabled else ""
    return f"The suites will send about {count * copies:,} prompts from {len(scenarios)} scenario(s){exploring}."
