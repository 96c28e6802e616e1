import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from hmbridge.config import DAY_S
from hmbridge.config_file import chosen_config
from hmbridge.connecting import open_bench
from hmbridge.errors import AgentFault, LabFault
from hmbridge.folders import check_unused
from hmbridge.lab.bench import Bench
from hmbridge.recording import RecordingWriter
from hmbridge.target import agents_under_test
from hmbridge.trial import Trial
from hmbridge.watching import Watcher
from hmbridge_cli.choices import choices
from hmbridge_cli.live import VIRTUAL_NOTICE, Progress, agent_outranks_lab, ctrl_c_as_request, new_recording
from hmbridge_cli.output import say
from hmbridge_cli.stand_in import play_xiaoyi
from hmbridge_cli.transcript import Transcript
from hmbridge_virtual import VirtualPhone
from hmbridge_virtual.staging import staged


@click.command("watch")
@choices("config", "virtual", "device", "package", "reinstall", "agent", "out")
@click.option("--seconds", type=click.IntRange(1, DAY_S), metavar="N", help="Stop after this long. Default: on Ctrl-C.")
@click.option("--redact", is_flag=True, help="Record the shape and timing of frames without their words, for sharing.")
@click.option("--raw", is_flag=True, help="Also show each request and frame as it was sent.")
def command(seconds: int | None, redact: bool, raw: bool, **chosen: Any) -> None:
    """Follow Xiaoyi's own conversation with an agent, and save it for `check`, `replay` and `report`.

    It needs a build for extension mode. It never starts, drives or stops the agent.
    """
    config = chosen_config(chosen | {"mode": "extension", "dialect": "xiaoyi"})
    check_unused(config.out)
    virtual: list[VirtualPhone] = []
    with staged(config, virtual.append) as config, open_bench(config, Progress(), install=False) as bench:
        transcript = Transcript(bench.judge)
        transcript.raw = raw
        agent = agents_under_test(config, bench.target.agents.values())[0]
        watcher = Watcher(bench, agent, lambda text: transcript.note(f"lab fault: {text}", "yellow"))
        if not config.reinstall and watcher.conversation_under_way():
            transcript.note("Xiaoyi is talking to the app now, so the build that is on the phone stays.")
        else:
            bench.install()
        watcher.look()
        recording = new_recording(config, "watch")
        trial = _begin(bench, recording, redact)
        transcript.note(f"Watching {agent.bundle} on {bench.phone.serial}. Ctrl-C ends the watch.", "cyan")
        transcript.note(f"{VIRTUAL_NOTICE} A stand-in plays Xiaoyi." if virtual else "Talk to the agent in Xiaoyi.")
        try:
            with agent_outranks_lab(trial):
                _watch(watcher, bench, next(iter(virtual), None), seconds)
        finally:
            trial.close()
            say(f"\n{watcher.turns} turn(s), {len(trial.failures)} error(s), {watcher.faults} lab fault(s).")
            say(f"The recording is {recording}")
    if trial.failures or watcher.faults:
        sys.exit((AgentFault if trial.failures else LabFault).exit_status)
    if not watcher.turns:
        raise LabFault(f"Xiaoyi said nothing to {agent.id}. Open the agent in Xiaoyi while `hmbridge watch` runs.")


def _begin(bench: Bench, recording: Path, redact: bool) -> Trial:
    header = bench.header("watch")
    trial = Trial("watch", RecordingWriter(recording, replace(header, device="") if redact else header, redact=redact))
    bench.judge.begin(trial)
    return trial


def _watch(watcher: Watcher, bench: Bench, virtual: VirtualPhone | None, seconds: int | None) -> None:
    end = time.monotonic() + (seconds or math.inf)
    with ThreadPoolExecutor(1) as pool, ctrl_c_as_request() as stopped:

        def stop() -> bool:
            return stopped.is_set() or time.monotonic() > end

        stand_in = virtual and pool.submit(play_xiaoyi, virtual, bench, watcher, stop)
        try:
            watcher.run(lambda: stop() or (stand_in and stand_in.done()))
        finally:
            stopped.set()
        if stand_in:
            stand_in.result()
