"""Files to and from a phone.

hdc uses its own error messages as printf formats. So if it fails to open a path with "%s" or "%20s" in it, on either
side, the server or the phone's daemon crashes for everybody. Such a file travels under another name, or to a folder
where it can be written.
"""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from hdc_wrappers import replies
from hdc_wrappers.channel import Deadline
from hdc_wrappers.errors import BadArgument, CommandFailed, HdcError, HdcTimeout
from hdc_wrappers.shell import in_background
lazy from hdc_wrappers.device import Device

TRANSFER_TIMEOUT = 600.0
SCRATCH = "/data/local/tmp/hdcw-"  # the shell may write nowhere else
_DISCARD_S = 3.0
_FINISHED = "FileTransfer finish"
_ADVICE = {
    "send": "Check that the folder exists on the phone and may be written, as /data/local/tmp may.",
    "recv": "Check the path, and that the phone lets hdc read it.",
}
_FIXES = {
    "no space left": "Free some storage where it was going.",
    "source folder is empty": "hdc carries no empty folder.",
}


def scratch_path(suffix: str) -> str:
    return f"{SCRATCH}{secrets.token_hex(6)}{suffix}"


def discard(device: Device, *paths: str) -> None:
    """Remove scratch files if the phone still answers, without hiding the error that is on its way up."""

    def remove() -> None:
        with suppress(HdcError):
            device.shell(["rm", "-rf", *paths], _DISCARD_S)

    if isinstance(sys.exception(), HdcTimeout):  # the caller's time is up, and the phone may be frozen
        in_background(remove)
    else:
        remove()


@contextmanager
def scratch_file(device: Device, suffix: str = "") -> Iterator[str]:
    path = scratch_path(suffix)
    try:
        yield path
    finally:
        discard(device, path)


def send_to_scratch(
    device: Device, local: Path, copy: str, timeout: float, taken: Callable[[], bool] | None = None
) -> None:
    """`taken` tells that the phone has done with the file, and so ends the wait for hdc's report of it."""
    source = local.resolve()
    with _plain_path(source) as plain:
        if plain != source:
            try:
                source.copy(plain)
            except OSError as error:
                raise BadArgument(f"Cannot copy {local} to send it: {error}. Check the file and the disk.") from error
        _transfer(device, "send", plain, copy, timeout, taken)


def push(device: Device, local: Path, remote: str, timeout: float) -> None:
    if not os.access(local, os.R_OK):
        raise BadArgument(f"Cannot send {local}: it does not exist or may not be read. Check the path.")
    # hdc follows a link to a file but not one to a folder, and inside a folder it names the copy after its source.
    source = local.resolve() if local.is_dir() else local.parent.resolve() / local.name
    name = local.name if local.is_symlink() else source.name
    deadline = Deadline(timeout)
    safe = "%" not in _check_remote(remote) and not _has_percent(source)
    target = remote
    if not (safe and name == source.name) and device.shell(["test", "-d", remote], deadline.remaining).status == 0:
        target = f"{remote}/{name}"
    if safe and target == remote:
        _transfer(device, "send", source, remote, deadline.remaining)
        return
    with scratch_file(device) as copy:
        send_to_scratch(device, source, copy, deadline.remaining)
        # mv would put a folder inside an earlier copy of it.
        place = ["cp", "-R", f"{copy}/.", target] if source.is_dir() else ["mv", copy, target]
        device.shell(place, deadline.remaining).check()


def pull(device: Device, remote: str, local: Path, timeout: float) -> Path:
    target = local / PurePosixPath(remote).name if local.is_dir() else local
    if "%" not in _check_remote(remote):
        _receive(device, remote, target, timeout)
        return target
    deadline = Deadline(timeout)
    with scratch_file(device) as copy:
        device.shell(["cp", "-RL", remote, copy], deadline.remaining).check()
        _receive(device, copy, target, deadline.remaining)
    return target


def _receive(device: Device, remote: str, target: Path, timeout: float) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # hdc writes in place, so a lost phone would leave half a file where a whole one was.
        with tempfile.TemporaryDirectory(prefix=".hdc-", dir=target.parent, ignore_cleanup_errors=True) as folder:
            received = Path(folder, "received").resolve()
            with _plain_path(received) as plain:
                _transfer(device, "recv", plain, remote, timeout)
                if plain != received:
                    plain.move(received)
            if received.is_dir():
                shutil.copytree(received, target, copy_function=os.replace, dirs_exist_ok=True)
            else:
                received.replace(target)
    except HdcError:
        raise
    except OSError as error:
        raise CommandFailed(f"Cannot write {target}: {error.strerror or error}. Choose another path.") from error


def _transfer(
    device: Device, verb: str, local: Path, remote: str, timeout: float, taken: Callable[[], bool] | None = None
) -> None:
    server, deadline = device.hdc.server, Deadline(timeout)
    source, target = (str(local), remote) if verb == "send" else (remote, str(local))
    if '"' in source + target:
        raise BadArgument(f"hdc cannot carry a double quote in a path ({source} to {target}). Rename the file.")
    reply = None
    if server.is_local:
        with server.open(f'file {verb} "{source}" "{target}"', device.serial, deadline) as channel:
            while taken and deadline.remaining and not channel.speaks_within(0.001):
                if taken():
                    return
            reply = channel.read_text(deadline, until=_FINISHED)
    # A server behind a tunnel, in a container or run by another user looks local, but cannot open our files.
    if reply is None or f"path:{local}" in reply or "[E005200]" in reply:
        reply = server.ask_through_program(["file", verb, source, target], device.serial, deadline.remaining)
    if _FINISHED not in reply or replies.failure_text(reply) is not None:
        advice = next((fix for reason, fix in _FIXES.items() if reason in reply), _ADVICE[verb])
        raise replies.failure(device.serial, f"file {verb} {source}", reply, advice)


def _has_percent(local: Path) -> bool:
    return "%" in str(local) or any(local.rglob("*%*"))


@contextmanager
def _plain_path(local: Path) -> Iterator[Path]:
    """`local`, or a temporary path to use in its place."""
    if not _has_percent(local):
        yield local
        return
    with tempfile.TemporaryDirectory(prefix="hdc-", ignore_cleanup_errors=True) as folder:
        yield Path(folder, local.name.replace("%", "_")).resolve()


def _check_remote(path: str) -> str:
    if not path.startswith("/"):
        raise BadArgument(f"{path!r} is not an absolute path on the phone. Give one such as /data/local/tmp/a.txt.")
    return path
