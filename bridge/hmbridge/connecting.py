"""The library's front door, for use without pytest."""

from collections.abc import Iterator
from contextlib import contextmanager

from hmbridge.agent import Agents
from hmbridge.config import Config
from hmbridge.config_file import load_config
from hmbridge.conversation import raise_failures
from hmbridge.lab.bench import Bench
from hmbridge.lab.observer import Observer
from hmbridge.lab.phones import Phones, hdc_for
from hmbridge.target import Target, build_and_find


@contextmanager
def open_bench(config: Config, observer: Observer, *, install: bool = True) -> Iterator[Bench]:
    """A free phone with the app installed. The phone comes first, so that its absence costs no build."""
    phones = Phones(hdc_for(config), config, observer.say)
    phones.require(1)
    target = Target.read(build_and_find(config, observer.say))
    target.require_relay(config)
    with phones.lease() as lease, Bench(lease, target, config, observer) as bench:
        if install:
            bench.install()
        yield bench


@contextmanager
def connect(config: Config | None = None) -> Iterator[Agents]:
    """The app's agents on a phone. Leaving the block raises AgentFault if any frame broke a rule."""
    with open_bench(config or load_config(), Observer()) as bench:
        yield bench.agents
        trial = bench.end()
    raise_failures(trial.findings)
    if trial.fault:
        raise trial.fault
