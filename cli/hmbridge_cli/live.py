"""What the commands that hold a phone share: progress lines, Ctrl-C, and where a recording goes."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from hdc_wrappers import HdcError
from hmbridge.config import Config
from hmbridge.errors import AgentFault, LabFault
from hmbridge.folders import new_run_folder
from hmbridge.lab.observer import Observer
from hmbridge.protocol import Finding
from hmbridge.text import printable
from hmbridge.trial import Trial

VIRTUAL_NOTICE = "This is the virtual phone: its timings say nothing about a real one."


class Progress(Observer):
    def say(self, text: str) -> None:
        click.secho(printable(text), dim=True, err=True)

    def late(self, finding: Finding) -> None:
        """These commands show each finding as it comes, and have no later test to keep it from."""


@contextmanager
def ctrl_c_as_request() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, so that no message is left half read. A second one interrupts as usual."""
    pressed = threading.Event()

    def on_interrupt(*_: object) -> None:
        if pressed.is_set():
            raise KeyboardInterrupt
        pressed.set()

    previous = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def agent_outranks_lab(trial: Trial) -> Iterator[None]:
    """A lab fault that ends the command must not hide that the agent had failed by then."""
    try:
        yield
    except (LabFault, HdcError) as fault:
        if trial.failures:
            raise AgentFault(f"{fault}\nBefore that, the agent had broken a rule: {trial.failures[0].rule}.") from None
        raise


def new_recording(config: Config, command: str) -> Path:
    return (config.out or new_run_folder(config.root, f"{command}-")) / "recording.jsonl"
