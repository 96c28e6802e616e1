"""Runs only with --explore."""

import random

from hmbridge import Agent, AgentFault, Config, Scenario
from hmbridge_device_tests.steps import ask


def test_explore(agent: Agent, scenario: Scenario, hm_scenarios: list[Scenario], hm_config: Config) -> None:
    from hmbridge.exploring import explore  # not `lazy`: pytest looks at every name in a test module

    ask(agent, scenario)  # an agent that only ever fails breaks no rule, and leaves nothing to explore
    settings = hm_config.explore
    seed = random.SystemRandom().randrange(10**6) if settings.seed is None else settings.seed
    found = explore(agent, hm_scenarios, settings.seconds, seed)
    if found.failure:
        raise AgentFault(
            f"{found.failure}\n\nThe shortest way to it, found in {found.sequences} sequences with "
            f"[explore] seed = {seed}:\n\n{found.test}"
        )
