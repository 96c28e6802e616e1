"""Timings against the budgets. `hm_latency` fails a test for a broken budget or a failed turn."""

import pytest

from hmbridge import Config, Scenario
from pytest_hmbridge.latency import Latency


def test_cold_start(hm_latency: Latency, scenario: Scenario, hm_config: Config) -> None:
    if hm_config.app.mode != "hosted":
        pytest.skip("Only hosted mode constructs the agent itself, so only it can time a cold start.")
    if not hm_latency.measure_cold(scenario):
        pytest.skip("cold_samples is 0.")


def test_warm_turns(hm_latency: Latency, hm_scenario: Scenario) -> None:
    assert hm_latency.measure(hm_scenario)


def test_cancel(hm_latency: Latency, hm_scenario: Scenario) -> None:
    if not hm_latency.measure_cancel(hm_scenario):
        pytest.skip("The turn ends before a cancel can reach it, or the agent has no cancel.")
