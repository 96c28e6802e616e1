"""What to keep of a test that failed. It holds the app's own log only, and no token or key."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from hdc_wrappers import HdcError
from hmbridge.lab.phones import require_answer
from hmbridge.relay.launchers import scrub
from hmbridge.text import printable
from hmbridge.trial import Trial
lazy from hmbridge.lab.bench import Bench

_SHORTEST_SECRET = 4  # replacing every "ok" in a log would ruin it and hide nothing


def collect_evidence(bench: Bench, trial: Trial, folder: Path) -> dict[str, Path]:
    """Save what can still be had, by label. A phone that is gone costs only its share."""
    saved: dict[str, Path] = {}

    def keep(label: str, name: str, read: Callable[[], Iterable[object]]) -> None:
        with suppress(HdcError):
            if text := "\n".join(map(str, read())):
                saved[label] = folder / name
                saved[label].write_text(printable(_without(bench.session.secrets, scrub(text))) + "\n", "utf-8")

    folder.mkdir(parents=True, exist_ok=True)
    keep("hdc commands", "hdc.txt", lambda: list(bench.hdc_commands))
    keep("kernel panic", "panic.txt", lambda: bench.panics)
    with suppress(HdcError):
        phone, bundles = bench.phone, bench.target.app_bundles
        require_answer(phone)
        since = phone.now() - (time.monotonic() - trial.started)  # in this order it errs early
        pids = bench.relay.pids | {process.pid for bundle in bundles for process in phone.processes(bundle)}
        keep("hilog", "hilog.txt", lambda: phone.logs(since=since, pids=pids) if pids else ())
        keep("crash log", "crash.txt", lambda: [log.text for b in bundles for log in phone.crash_logs(b, since=since)])
        if bench.config.lab.screenshots:
            saved["screenshot"] = phone.screenshot(folder / "screen.jpeg")
    return saved


def _without(secrets: Iterable[str], text: str) -> str:
    # hilog splits a message into its lines, so each line of a secret is sought by itself.
    pieces = {line.strip() for secret in secrets for line in secret.splitlines()}
    for piece in sorted(pieces, key=len, reverse=True):
        if len(piece) >= _SHORTEST_SECRET:
            text = text.replace(piece, "(removed)")
    return text
