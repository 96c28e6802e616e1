"""Files to and from a phone."""

from __future__ import annotations

import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from hdc_wrappers import replies
from hdc_wrappers.errors import BadArgument, CommandFailed, HdcError

if TYPE_CHECKING:
    from hdc_wrappers.device import Device

TRANSFER_TIMEOUT = 600.0
SCRATCH = "/data/local/tmp/hdcw-"  # the shell may write nowhere else
_FINISHED = "FileTransfer finish"


def scratch_path(suffix: str) -> str:
    return f"{SCRATCH}{secrets.token_hex(6)}{suffix}"


def discard(device: Device, *paths: str) -> None:
    """Remove scratch files if the phone still answers, without hiding the error that is on its way up."""
    with suppress(HdcError):
        device.shell(["rm", "-f", *paths], timeout=3)


def push(device: Device, local: Path, remote: str, timeout: float) -> None:
    if not local.exists():
        raise BadArgument(f"Cannot send {local}: there is no such file. Check the path.")
    advice = "Check that the folder exists on the phone and may be written, as /data/local/tmp may."
    _transfer(device, "send", str(local.resolve()), _check_remote(remote), timeout, advice)


def pull(device: Device, remote: str, local: Path, timeout: float) -> Path:
    target = local / PurePosixPath(_check_remote(remote)).name if local.is_dir() else local
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # hdc writes in place, so a lost phone would leave half a file where a whole one was.
        with tempfile.TemporaryDirectory(prefix=".hdc-", dir=target.parent, ignore_cleanup_errors=True) as folder:
            received = Path(folder, "received").resolve()
            advice = "Check the path, and that the phone lets hdc read it."
            _transfer(device, "recv", _check_remote(remote), str(received), timeout, advice)
            if received.is_dir() and target.is_dir():
                shutil.copytree(received, target, dirs_exist_ok=True)
            else:
                received.replace(target)
    except HdcError:
        raise
    except OSError as error:
        raise CommandFailed(f"Cannot write {target}: {error.strerror or error}. Choose another path.") from error
    return target


def _transfer(device: Device, verb: str, source: str, target: str, timeout: float, advice: str) -> None:
    server = device.hdc.server
    if '"' in source + target:
        raise BadArgument(f"hdc cannot carry a double quote in a path ({source} to {target}). Rename the file.")
    if server.is_local:
        reply = server.ask(f'file {verb} "{source}" "{target}"', device.serial, timeout, until=_FINISHED)
    else:
        reply = server.ask_through_program(["file", verb, source, target], device.serial, timeout)
    if _FINISHED not in reply or replies.failure_text(reply) is not None:
        raise replies.failure(device.serial, f"file {verb} {source}", reply, advice)


def _check_remote(path: str) -> str:
    if not path.startswith("/"):
        raise BadArgument(f"{path!r} is not an absolute path on the phone. Give one such as /data/local/tmp/a.txt.")
    return path
