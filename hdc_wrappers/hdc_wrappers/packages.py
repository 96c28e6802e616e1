"""Reading .hap, .hsp and .app packages: only their JSON, in bounded time and memory."""

import hashlib
import io
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, cast

from hdc_wrappers.errors import PackageError

PROFILE_FOLDER = "resources/base/profile"
MAX_MANIFEST_BYTES = 1 << 20
MAX_JSON_BYTES = 16 << 20  # the manifests and profiles of one package, together
MAX_LISTING_BYTES = 8 << 20  # a zip's list of files: about 60,000 of them
MAX_MODULES = 256
# What we unpack of a package may come to this much, plus a multiple of the package's own size.
UNPACK_ALLOWANCE = 64 << 20
UNPACK_RATIO = 20

_CHUNK = 1 << 20
_REBUILD = "Build it again, or check that it is the right file."
# All that zipfile raises on damaged bytes; RuntimeError is an encrypted entry, OSError a seek to before the start.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError, OSError)


@dataclass(frozen=True)
class Module:
    """One HAP or HSP. `app` and `manifest` are the "app" and "module" objects of its module.json."""

    bundle: str
    name: str
    app: dict[str, Any]
    manifest: dict[str, Any]
    profiles: Mapping[str, bytes]  # by the name that follows "$profile:"
    origin: str

    @property
    def debug(self) -> bool:
        return self.app.get("debug") is True

    @property
    def version_name(self) -> str:
        return str(self.app.get("versionName", ""))

    @property
    def api_level(self) -> int | None:
        """The lowest API that it installs on. HarmonyOS packs its own version in front: 60101024 is API 24."""
        packed = self.app.get("minAPIVersion")
        return packed % 1000 if isinstance(packed, int) else None

    @property
    def is_test(self) -> bool:
        return "testRunner" in self.manifest or (self.name.endswith("_test") and self.manifest.get("type") != "entry")

    def extensions(self, type: str) -> list[dict[str, Any]]:
        declared = self.manifest.get("extensionAbilities")
        listed = declared if isinstance(declared, list) else []
        return [entry for entry in listed if isinstance(entry, dict) and entry.get("type") == type]


@dataclass(frozen=True)
class Package:
    path: Path
    modules: tuple[Module, ...]

    @property
    def bundle(self) -> str:
        return self.modules[0].bundle

    @cached_property
    def sha256(self) -> str:
        with _open(self.path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def contains(self, marker: bytes) -> bool:
        """Whether the bytes occur in its code: bytecode, or the sources that a virtual package has instead."""
        with _unpacking(self.path) as unpacker:
            return any(
                _stream_contains(unpacker.open(archive, entry), marker)
                for archive, _ in unpacker.modules()
                for entry in archive.infolist()
                if entry.filename.endswith(".abc") or entry.filename.startswith("sources/")
            )


def read_package(path: str | os.PathLike[str]) -> Package:
    path = Path(path)
    with _unpacking(path) as unpacker:
        return Package(path, tuple(_read_module(unpacker, archive, origin) for archive, origin in unpacker.modules()))


class _Unpacker:
    """Opens the entries of one package, and refuses to unpack more than an honest package of its size holds."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self._path = path
        self._file = file
        self._bytes_left = UNPACK_ALLOWANCE + UNPACK_RATIO * os.fstat(file.fileno()).st_size
        self._json_left = MAX_JSON_BYTES

    def modules(self) -> Iterator[tuple[zipfile.ZipFile, str]]:
        """The zip of each module, and what to call it in messages."""
        with self._zip(self._file) as outer:
            inner = [entry for entry in outer.infolist() if entry.filename.endswith((".hap", ".hsp"))]
            if not inner or {"module.json", "config.json"} & set(outer.namelist()):
                yield outer, str(self._path)
                return
            if len(inner) > MAX_MODULES:
                raise self._refusal(f"has more than {MAX_MODULES} modules")
            for entry in inner:
                # A copy, because every backward seek inside an entry would unpack it again from the start.
                with self.open(outer, entry) as packed, tempfile.TemporaryFile() as copy:
                    shutil.copyfileobj(packed, copy, _CHUNK)
                    with self._zip(copy) as archive:
                        yield archive, f"{self._path}!{entry.filename}"

    def open(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
        # zipfile stops at the declared size for these two methods only, and phones know no others.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._refusal(f"compresses {entry.filename} in a way that phones do not read")
        self._bytes_left -= entry.file_size
        if self._bytes_left < 0:
            raise self._refusal(f"unpacks to more than {UNPACK_RATIO} times its size, at {entry.filename}")
        return archive.open(entry)

    def read_json(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
        self._json_left -= entry.file_size
        if self._json_left < 0:
            raise self._refusal(f"has more than {MAX_JSON_BYTES >> 20} MB of manifests and profiles")
        with self.open(archive, entry) as file:
            # In pieces: one unsized read would unpack all that hides behind a lying header.
            return b"".join(iter(lambda: file.read(_CHUNK), b""))

    def _zip(self, file: IO[bytes]) -> zipfile.ZipFile:
        refusal = self._refusal(f"has a list of files over {MAX_LISTING_BYTES >> 20} MB long")
        return zipfile.ZipFile(cast(IO[bytes], _ShortReads(file, refusal)))

    def _refusal(self, reason: str) -> PackageError:
        return PackageError(f"{self._path} {reason}. {_REBUILD}")


class _ShortReads(io.RawIOBase):
    """zipfile reads a zip's whole list of files in one call, and then makes an object for each."""

    def __init__(self, file: IO[bytes], refusal: PackageError) -> None:
        self._file = file
        self._refusal = refusal

    def read(self, size: int = -1) -> bytes:
        if size > MAX_LISTING_BYTES:
            raise self._refusal
        return self._file.read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def seekable(self) -> bool:
        return True


def _open(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise PackageError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


@contextmanager
def _unpacking(path: Path) -> Iterator[_Unpacker]:
    with _open(path) as file:
        try:
            yield _Unpacker(path, file)
        except _DAMAGE as error:
            raise PackageError(f"{path} is damaged, cut short or not a package ({error}). {_REBUILD}") from error


def _read_module(unpacker: _Unpacker, archive: zipfile.ZipFile, origin: str) -> Module:
    entries = {entry.filename: entry for entry in archive.infolist()}
    if "module.json" not in entries:
        if "config.json" in entries:
            raise PackageError(f"{origin} uses the old FA model, which has no agents. Build it on the Stage model.")
        raise PackageError(f"{origin} has no module.json, so it is not a HarmonyOS package. {_REBUILD}")
    if entries["module.json"].file_size > MAX_MANIFEST_BYTES:
        raise PackageError(f"{origin} has a module.json over {MAX_MANIFEST_BYTES >> 20} MB. {_REBUILD}")
    profiles = {
        name.removeprefix(f"{PROFILE_FOLDER}/").removesuffix(".json"): unpacker.read_json(archive, entry)
        for name, entry in entries.items()
        if name.startswith(f"{PROFILE_FOLDER}/") and name.endswith(".json")
    }
    match _parse_manifest(unpacker.read_json(archive, entries["module.json"]), origin):
        case {"app": {"bundleName": str(bundle)} as app, "module": {"name": str(name)} as manifest}:
            return Module(bundle, name, cast(dict[str, Any], app), cast(dict[str, Any], manifest), profiles, origin)
    raise PackageError(f"{origin} has a module.json without app.bundleName or module.name. {_REBUILD}")


def _parse_manifest(data: bytes, origin: str) -> object:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise PackageError(f"{origin} has a module.json that is not JSON ({error}). {_REBUILD}") from error


def _stream_contains(file: IO[bytes], marker: bytes) -> bool:
    with file:
        window = b""
        while chunk := file.read(_CHUNK):
            window = window[-len(marker) :] + chunk
            if marker in window:
                return True
    return False
