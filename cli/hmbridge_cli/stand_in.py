"""A Xiaoyi for `watch --virtual`: it says each scenario's first message, as a user might."""

from collections.abc import Callable

from hmbridge.lab.bench import Bench
from hmbridge.protocol import DIALECTS, Op, Part
from hmbridge.target import agents_under_test, scenarios_for
from hmbridge.waiting import poll
from hmbridge.watching import Watcher
from hmbridge_virtual import VirtualPhone


def play_xiaoyi(phone: VirtualPhone, bench: Bench, watcher: Watcher, stop: Callable[[], object]) -> None:
    """Each message gets a connection of its own, which lasts until the watcher has seen the turn end."""
    config = bench.config
    for agent in agents_under_test(config, bench.target.agents.values()):
        for scenario in scenarios_for(config, agent, virtual=True):
            if stop():
                return
            seen = (watcher.turns, watcher.faults)
            with phone.xiaoyi(agent.bundle, agent.id) as xiaoyi:
                xiaoyi.send(DIALECTS["xiaoyi"].request(Op.STREAM, agent.id, parts=[Part.of_text(scenario.say[0])]))
                patience_s = config.timeouts.relay_s + config.timeouts.idle_s
                poll(lambda: stop() or (watcher.turns, watcher.faults) != seen, patience_s, longest_pause=0.1)  # noqa: B023
