from contextlib import suppress
from pathlib import Path

import pytest

from hdc_wrappers import HdcError
from hmbridge import Agent, HmbridgeError, Scenario
from hmbridge_device_tests.notice import notice
from pytest_hmbridge import current_run, skip_for_no_scenario

_HERE = Path(__file__).parent
# First, while the process is still new; last, since it may leave the agent in any state.
_ORDER = ("test_latency", "test_streaming", "test_state_machine", "test_conversations", "test_requests", "test_explore")


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.Module:
    """The same test ids wherever the package is installed."""
    return pytest.Module.from_parent(parent, path=module_path, nodeid=f"{__package__}/{module_path.name}")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    ours = [item for item in items if item.path.parent == _HERE]
    with suppress(HmbridgeError):  # the run itself reports bad settings
        if not current_run(config).config.explore.enabled:
            ours = [item for item in ours if item.path.stem != "test_explore"]
    ours.sort(key=lambda item: _ORDER.index(item.path.stem))
    items[:] = ours + [item for item in items if item.path.parent != _HERE]


def pytest_report_collectionfinish(config: pytest.Config) -> str | None:
    with suppress(HmbridgeError, HdcError):
        if not (run := current_run(config)).prepared:
            return notice(run)
    return None


@pytest.fixture
def scenario(agent: Agent, hm_scenarios: list[Scenario]) -> Scenario:
    """The agent's first, for tests that any prompt will do for."""
    if not hm_scenarios:
        skip_for_no_scenario(agent)
    return hm_scenarios[0]
