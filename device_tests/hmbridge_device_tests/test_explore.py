"""Runs only with --explore."""

import random

from hmbridge import Agent, AgentFault, Config, Scenario


def test_explore(agent: Agent, scenario: Scenario, hm_scenarios: list[Scenario], hm_config: Config) -> None:
    from hmbridge.exploring import explore

    settings = hm_config.explore
    found = explore(agent, hm_scenarios, settings.seconds, settings.seed or random.SystemRandom().randrange(1, 10**6))
    if found.failure:
        raise AgentFault(
            f"{found.failure}\n\nThe shortest way to it, found in {found.sequences} sequences with "
            f"[explore] seed = {found.seed}:\n\n{found.test}"
        )
