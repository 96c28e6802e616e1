import contextlib
import hashlib
import json
import struct
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdc_wrappers import packages
from hdc_wrappers.errors import PackageError
from hdc_wrappers.packages import read_package
from tests.agents.builders import BUNDLE, extension, hap, manifest, module, profile, write, zipped


def test_reads_a_hap(tmp_path):
    data = hap(versionName="2.1", minAPIVersion=60101024)
    package = read_package(write(tmp_path / "我的 应用.hap", data))
    (entry,) = package.modules
    assert (package.bundle, package.sha256) == (BUNDLE, hashlib.sha256(data).hexdigest())
    assert (entry.name, entry.debug, entry.version_name, entry.api_level) == ("entry", True, "2.1", 24)
    assert entry.profiles == {"cards": profile()}
    assert (entry.extensions("agent"), entry.extensions("agentUI")) == ([extension()], [])


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_reads_every_module_of_an_app(tmp_path, compression):
    inner = {"entry.hap": hap(), "lib.hsp": hap(manifest(name="lib"), code=b"NEEDLE"), "pack.info": "{}"}
    package = read_package(write(tmp_path / "a.app", zipped(inner, compression)))
    assert [each.name for each in package.modules] == ["entry", "lib"]
    assert package.modules[1].origin.endswith("a.app!lib.hsp")
    assert package.contains(b"NEEDLE")


@pytest.mark.parametrize(
    ("declared", "is_test"),
    [
        (manifest(name="entry_test", type="feature"), True),
        (manifest(name="checks", type="feature", testRunner={}), True),
        (manifest(name="speed_test"), False),
        (manifest(), False),
    ],
)
def test_tells_test_modules(declared, is_test):
    assert module(declared).is_test is is_test


def test_looks_for_a_marker_in_code_only_and_across_reads(tmp_path):
    straddling = bytes((1 << 20) - 3) + b"NEEDLE"
    assert read_package(write(tmp_path / "a.hap", hap(code=straddling))).contains(b"NEEDLE")
    assert not read_package(write(tmp_path / "b.hap", hap(cards=b"NEEDLE"))).contains(b"NEEDLE")


BAD = {
    "not a package": b"hello",
    "cut short": hap()[:-30],
    "old FA model": zipped({"config.json": "{}"}),
    "has no module.json": zipped({"readme.txt": ""}),
    "not JSON": zipped({"module.json": "[" * 100_000}),
    "without app.bundleName": zipped({"module.json": json.dumps({"app": [], "module": {"name": "entry"}})}),
    "module.json over 1 MB": zipped({"module.json": " " * (2 << 20)}),
    "phones do not read": hap(compression=zipfile.ZIP_BZIP2),
    "more than 256 modules": zipped({f"{number}.hap": "" for number in range(257)}),
    "16 MB of manifests and profiles": hap(cards=b" " * (17 << 20)),
}


@pytest.mark.parametrize("cause", BAD)
def test_names_what_is_wrong(tmp_path, cause):
    with pytest.raises(PackageError, match=cause):
        read_package(write(tmp_path / "a.hap", BAD[cause]))


def test_names_a_missing_file(tmp_path):
    with pytest.raises(PackageError, match="Cannot read"):
        read_package(tmp_path / "absent.hap")


def test_refuses_to_unpack_without_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "UNPACK_ALLOWANCE", 1 << 20)
    bomb = bytes(4 << 20)
    with pytest.raises(PackageError, match=r"unpacks to more than 20 times its size, at entry\.hap"):
        read_package(write(tmp_path / "a.app", zipped({"entry.hap": bomb})))
    with pytest.raises(PackageError, match=r"at ets/modules\.abc"):
        read_package(write(tmp_path / "a.hap", hap(code=bomb))).contains(b"x")


def test_refuses_an_endless_list_of_files(tmp_path):
    names = {f"{number}{'n' * 60_000}": "" for number in range(150)}
    with pytest.raises(PackageError, match="list of files over 8 MB"):
        read_package(write(tmp_path / "a.hap", zipped(names)))


def test_a_header_that_lies_about_its_size_costs_no_memory(tmp_path):
    size = 32 << 20
    path = write(tmp_path / "a.hap", zipped({"module.json": bytes(size)}).replace(*map(_uint32, (size, 100))))
    tracemalloc.start()
    try:
        with pytest.raises(PackageError, match="damaged"):
            read_package(path)
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


def _uint32(number):
    return struct.pack("<I", number)


@given(st.sampled_from([hap(), zipped({"entry.hap": hap()}, zipfile.ZIP_STORED)]), st.randoms(use_true_random=True))
def test_damaged_bytes_give_a_package_or_a_package_error(tmp_path, sound, random):
    data = bytearray(sound)
    for _ in range(4):
        data[random.randrange(len(data))] = random.randrange(256)
    with contextlib.suppress(PackageError):
        package = read_package(write(tmp_path / "a.hap", bytes(data)))
        assert package.bundle == BUNDLE
        assert not package.contains(b"NEEDLE")
