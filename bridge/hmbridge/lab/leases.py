"""One run at a time on each phone, across all processes and users of a host."""

import getpass
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Self
from urllib.parse import quote

import msgspec
from filelock import FileLock, Timeout

from hdc_wrappers import Device
from hmbridge.config import Config
from hmbridge.errors import LabFault

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Traces(msgspec.Struct):
    """What a run has changed on the phone and not yet put back."""

    forwards: list[tuple[int, int]] = []  # local port, phone's port
    relays: list[tuple[str, int]] = []  # bundle, pid
    kept_awake: bool = False


class _Note(msgspec.Struct):
    holder: str = "another run"
    traces: Traces = msgspec.field(default_factory=Traces)


def lease_folder(config: Config) -> Path:
    if config.lab.leases:
        return config.root / config.lab.leases
    # Not the temp folder, which differs from user to user and often from job to job.
    # Nor Windows's ProgramData, where one user may not write or remove the files that another has left.
    return Path(os.environ.get("PUBLIC", "/tmp")) / "hmbridge-leases"


class Lease:
    """An operating-system lock, so it is freed the moment its holder dies. A note beside it outlives the holder."""

    def __init__(self, phone: Device, config: Config) -> None:
        self.phone = phone
        self.traces = Traces()
        self._holder = ""
        self._folder = lease_folder(config)
        host = "" if phone.hdc.host in _LOOPBACK else phone.hdc.host
        name = quote(f"{phone.serial}@{host}:{phone.hdc.port}", safe="@")
        self._lock = FileLock(self._folder / f"{name}.lock", mode=0o666, thread_local=False, blocking=False)
        self._note = self._folder / f"{name}.json"

    def take(self) -> bool:
        """Take the phone if it is free. `traces` then holds what an earlier run left on it."""
        if not self._lock_now():
            return False
        self.traces = self._read().traces
        self._holder = f"{_user()} (pid {os.getpid()}) since {datetime.now():%Y-%m-%d %H:%M}"
        self.save()
        return True

    def holder(self) -> str | None:
        if not self._lock_now():
            return self._read().holder
        self._lock.release()
        return None

    def save(self) -> None:
        draft = self._note.with_suffix(f".{os.getpid()}")
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            file.write(msgspec.json.encode(_Note(self._holder, self.traces)))
        draft.chmod(0o644)
        with suppress(PermissionError):  # Windows, while someone reads it; the next save catches up
            draft.replace(self._note)
        draft.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.traces == Traces():
            with suppress(OSError):
                self._note.unlink()
        self._lock.release()

    def _lock_now(self) -> bool:
        try:
            with suppress(FileExistsError):
                self._folder.mkdir(parents=True)
                self._folder.chmod(0o777)
            self._lock.acquire()
        except Timeout:
            return False
        except OSError as error:
            raise LabFault(
                f"Cannot lease {self.phone.serial} in {self._folder}: {error.strerror or error}. "
                "Let all of the lab's users write there, or set [lab] leases to a folder where they may."
            ) from error
        return True

    def _read(self) -> _Note:
        try:
            return msgspec.json.decode(self._note.read_bytes(), type=_Note)
        except OSError, ValueError:
            return _Note()


def _user() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have no name
        return "unnamed user"
