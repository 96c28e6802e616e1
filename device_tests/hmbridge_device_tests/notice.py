"""Saying beforehand how much the suites will send, since a real agent may pay for each prompt."""

from collections.abc import Sequence

from hmbridge import Config, Scenario
from hmbridge.measuring import cancel_samples

# Beyond the latency suite: for each scenario, and for each agent.
_PER_SCENARIO = 6
_PER_AGENT = 16


def notice(config: Config, scenarios_by_agent: Sequence[Sequence[Scenario]], copies: int) -> str:
    latency = config.latency
    scenarios = [scenario for scenarios in scenarios_by_agent for scenario in scenarios]
    measured = sum(len(scenario.safe_to_repeat) for scenario in scenarios) * (latency.warmup + latency.samples)
    others = sum(_PER_SCENARIO + cancel_samples(config, scenario) for scenario in scenarios)
    count = measured + others + (_PER_AGENT + latency.cold_samples) * sum(map(bool, scenarios_by_agent))
    exploring = f", and explore for {config.explore.seconds:g} s an agent" if config.explore.enabled else ""
    return f"The suites will send about {count * copies:,} prompts from {len(scenarios)} scenario(s){exploring}."
