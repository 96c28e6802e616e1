import os
import re
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hdc_wrappers import DeviceLost, HdcTimeout, InstallError, PackageError, install_script, transfer
from hdc_wrappers.builds import PIECE_BYTES, Build, digest
from tests.hdc_wrappers.fakes import SERIAL, eventually, make_package


@pytest.fixture
def app(tmp_path):
    return make_package(tmp_path / "应用 100%.HAP")


def bm_calls(server):
    """bm's installs and uninstalls, with each file reduced to its extension."""
    calls = [line.split() for line in (server.data / "bm.log").read_text().splitlines() if not line.startswith("dump")]
    return [" ".join(word.rpartition(".")[2] if "/" in word else word for word in call) for call in calls]


def refuse(server, text):
    (server.data / "refusal").write_text(f"error: failed to install bundle.\n{text}\n")


def leftovers(server):
    return [path.name for path in (server.data / "local/tmp").iterdir() if path.suffix != ".receipt"]


def test_each_app_is_one_transaction_with_shared_libraries_first(sh_server, app, tmp_path):
    others = [
        make_package(tmp_path / "other.app", "com.example.other"),
        make_package(tmp_path / "lib.hsp"),
        make_package(tmp_path / "common.hsp", "com.example.common", bundleType="shared"),
    ]
    assert sh_server.phone.install(app, *others, app)
    assert bm_calls(sh_server) == ["install -s hsp", "install -p hap hsp", "install -p app"]
    assert leftovers(sh_server) == []


def test_the_same_bytes_are_not_sent_again_whatever_their_name_or_order(sh_server, app, tmp_path):
    test = make_package(tmp_path / "test.hap", code=b"test")
    assert sh_server.phone.install(app, test)
    sh_server.calls.clear()
    assert not sh_server.phone.install(test.rename(tmp_path / "renamed.hap"), app)
    assert len(sh_server.calls) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda server, app: make_package(app, code=b"new code"),
        lambda server, app: server.phone.shell("bm install -p other.hap"),
        lambda server, app: server.phone.uninstall("com.example.demo"),
        lambda server, app: server.phone.shell("rm /data/local/tmp/*.receipt"),
    ],
    ids=["new build", "another tool installed", "removed", "no receipt"],
)
def test_any_doubt_means_an_install(sh_server, app, change):
    sh_server.phone.install(app)
    change(sh_server, app)
    assert sh_server.phone.install(app)


def test_a_phone_that_tells_no_update_time_proves_nothing(sh_server, app):
    sh_server.tool("bm", "[ $1 = dump ] || echo install bundle successfully.")
    assert [sh_server.phone.install(app), sh_server.phone.install(app)] == [True, True]


def test_a_changed_signature_never_uninstalls_unasked_and_is_no_proof(sh_server, app):
    sh_server.phone.install(app)
    make_package(app, code=b"signed again")
    refuse(sh_server, "code:9568332\nerror: install sign info inconsistent.")
    for _ in range(2):
        with pytest.raises(InstallError, match=rf"(?s){SERIAL}: install failed: .*\(9568332\).*--reinstall") as caught:
            sh_server.phone.install(app)
    assert (caught.value.code, caught.value.text) == (9568332, "install sign info inconsistent.")
    assert bm_calls(sh_server) == ["install -p hap"] * 3
    assert leftovers(sh_server) == []


def test_a_receipt_that_cannot_be_replaced_changes_no_verdict(sh_server, app, tmp_path):
    sh_server.phone.install(app)
    sh_server.tool("sh", 'exec /bin/sh -C "$@"')  # -C refuses to overwrite a file, even for root
    assert sh_server.phone.install(make_package(tmp_path / "new.hap", code=b"new code"))
    assert sh_server.phone.install(app)
    refuse(sh_server, "code:9568288")
    with pytest.raises(InstallError, match="9568288"):
        sh_server.phone.install(app)


@pytest.mark.parametrize("first_to_start", ["held", "other"])
def test_installs_that_overlap_leave_no_proof(sh_server, tmp_path, first_to_start):
    """One install is held just after bm has done its work, while another replaces the app."""
    held, other = (make_package(tmp_path / f"{name}.hap", code=f"{name} code") for name in ("held", "other"))
    sh_server.tool(
        "bm",
        """[ $1 = dump ] && exec cat /data/app
        echo '"updateTime": '$$ > /data/app; echo install bundle successfully.
        grep -q 'held code' $3 && touch /data/held && until [ -e /data/go ]; do sleep 0.01; done""",
    )

    def send_late(call):
        (sh_server.data / "asked").touch()
        eventually((sh_server.data / "held").exists)
        shutil.copyfile(*sh_server.paths(call))
        call.send("FileTransfer finish")

    sh_server.on(r"^file send .*other\.hap", send_late)
    with ThreadPoolExecutor(2) as pool:
        installs = {}
        for package in (held, other) if first_to_start == "held" else (other, held):
            installs[package] = pool.submit(sh_server.phone.install, package, timeout=20)
            assert eventually((sh_server.data / ("held" if package is held else "asked")).exists)
        assert installs[other].result()
        (sh_server.data / "go").touch()
        assert installs[held].result()
    assert sh_server.phone.install(held)


def test_the_phone_removes_the_files_of_a_host_that_has_gone(sh_server, app, monkeypatch):
    monkeypatch.setattr(transfer, "discard", lambda *_: None)
    sh_server.on("^file send", lambda call: list(sh_server.paths(call))[1].write_text("half"))
    with pytest.raises(DeviceLost):
        sh_server.phone.install(app)
    assert eventually(lambda: not leftovers(sh_server))


def test_a_new_build_takes_one_command_and_its_transfers(sh_server, app, tmp_path):
    sh_server.phone.install(make_package(tmp_path / "old.hap", code=b"old"))
    sh_server.calls.clear()
    (sh_server.data / "bm.log").unlink()
    assert sh_server.phone.install(app, make_package(tmp_path / "b.hap", code=b"b"))
    assert [call.command.split()[0] for call in sh_server.calls] == ["shell", "file", "file"]
    assert [line.split()[0] for line in (sh_server.data / "bm.log").read_text().splitlines()] == ["install", "dump"]


def test_bm_sees_no_file_before_all_are_whole(sh_server, tmp_path):
    def in_two_halves(call):
        source, target = sh_server.paths(call)
        data = source.read_bytes()
        with target.open("wb", buffering=0) as file:
            for half in (data[:100], data[100:]):
                time.sleep(0.05)
                file.write(half)
        call.send("FileTransfer finish")

    packages = [make_package(tmp_path / name, code=name) for name in ("app.hap", "test.hap")]
    sh_server.on("^file send", in_two_halves)
    sh_server.tool("bm", "[ $1 = dump ] || { cat $3 $4 > /data/seen; echo install bundle successfully.; }")
    assert sh_server.phone.install(*packages)
    assert (sh_server.data / "seen").read_bytes() == b"".join(package.read_bytes() for package in packages)


def test_bms_answer_needs_no_report_of_the_transfer(sh_server, app):
    sh_server.on("^file send", lambda call: (shutil.copyfile(*sh_server.paths(call)), call.hang()))
    assert sh_server.phone.install(make_package(app.with_name("app.hap")), timeout=10)


def test_a_transfer_that_never_ends_times_out_and_installs_nothing(sh_server, app):
    sh_server.on("^file send", lambda call: call.hang())
    with pytest.raises(HdcTimeout):
        sh_server.phone.install(make_package(app.with_name("app.hap")), timeout=0.5)
    assert not (sh_server.data / "bm.log").exists()


@pytest.mark.parametrize("call", ["install", "push"])
def test_a_time_out_is_raised_without_waiting_for_a_frozen_phone_to_tidy_up(server, app, call):
    given_up = threading.Event()
    server.on("", lambda call: call.hang())
    server.on_shell("^test -d", "")
    server.on("^rm -rf", lambda call: (call.hang(), given_up.set()))
    with pytest.raises(HdcTimeout):
        getattr(server.phone, call)(app, *["/data/local/tmp"] * (call == "push"), timeout=0.3)
    assert not given_up.wait(0.1)
    assert eventually(lambda: server.commands[-1].startswith("rm -rf"))


@pytest.mark.parametrize("code", [b"", b"edoc", b"longer code"], ids=["shorter", "same size", "longer"])
def test_a_package_rebuilt_on_its_way_is_named_and_leaves_no_proof(sh_server, tmp_path, code):
    def rebuild_and_send(call):
        source, target = sh_server.paths(call)
        os.utime(make_package(source, code=code), (1, 1))
        shutil.copyfile(source, target)
        time.sleep(0.05)
        call.send("FileTransfer finish")

    sh_server.on("^file send", rebuild_and_send)
    with pytest.raises(PackageError, match=r"app\.hap changed while"):
        sh_server.phone.install(make_package(tmp_path / "app.hap"))
    assert list((sh_server.data / "local/tmp").iterdir()) == []


def test_the_phone_stops_waiting_for_files_by_itself(sh_server):
    sh_server.tool("sleep", "echo $1 >> /data/pauses")
    (sh_server.data / "local/tmp/half.hap").write_text("half")
    script = install_script.compose("a.b", "0", ["/data/local/tmp/half.hap"], 9, shared=False, timeout=0.05)
    assert (sh_server.phone.shell(script).text, leftovers(sh_server)) == ("send\n", [])
    assert 0.05 <= sum(map(float, (sh_server.data / "pauses").read_text().split())) <= 0.06


@pytest.mark.parametrize("timeout", [0, 1, 600, 2450, 2451, 86_400])
def test_the_phones_pauses_add_up_to_the_timeout_and_each_is_under_a_second(timeout):
    script = install_script.compose("a.b", "0", ["/data/local/tmp/a.hap"], 9, shared=False, timeout=timeout)
    longest, step = (int(re.search(pattern, script)[1]) for pattern in (r"-lt 1(\d{6}) ", r"pause \+ (\d+)"))
    pauses = range(step, longest + step, step)
    assert max(pauses, default=0) < 1e6
    assert timeout <= sum(pauses) / 1e6 <= timeout * 1.03


@pytest.mark.parametrize("at", [0, PIECE_BYTES - 1, PIECE_BYTES, 2 * PIECE_BYTES])
def test_every_byte_counts_in_the_digest(tmp_path, at):
    data = bytearray(2 * PIECE_BYTES + 1)
    (tmp_path / "a").write_bytes(data)
    data[at] = 1
    (tmp_path / "b").write_bytes(data)
    assert digest([Build.of(tmp_path / "a")]) != digest([Build.of(tmp_path / "b")])


def test_reinstall_removes_the_app_first_whether_or_not_it_is_there(sh_server, app):
    assert [sh_server.phone.install(app, reinstall=True) for _ in range(2)] == [True, True]
    assert bm_calls(sh_server) == ["uninstall -n com.example.demo", "install -p hap"] * 2


def test_reinstall_does_not_ask_bm_to_remove_a_shared_library_as_an_app(sh_server, app, tmp_path):
    library = make_package(tmp_path / "common.hsp", "com.example.common", bundleType="shared")
    assert sh_server.phone.install(app, library, reinstall=True)
    assert bm_calls(sh_server) == ["install -s hsp", "uninstall -n com.example.demo", "install -p hap"]


@pytest.mark.parametrize(
    ("said", "code", "text"),
    [("code:9999999\nerror: something new.\nmore", 9999999, "something new. more"), ("", None, "error: failed")],
)
def test_unknown_errors_keep_their_code_and_text(sh_server, app, said, code, text):
    refuse(sh_server, said)
    with pytest.raises(InstallError, match=text[:12]) as caught:
        sh_server.phone.install(app)
    assert (caught.value.code, caught.value.text[: len(text)]) == (code, text)


@pytest.mark.parametrize("reinstall", [False, True])
def test_a_failed_upload_removes_nothing_but_its_own_files(sh_server, app, tmp_path, reinstall):
    sh_server.phone.install(app)
    sh_server.on("file send .*test.hap", [])
    with pytest.raises(DeviceLost):
        sh_server.phone.install(app, make_package(tmp_path / "test.hap"), reinstall=reinstall)
    assert (bm_calls(sh_server), leftovers(sh_server)) == (["install -p hap"], [])


def test_uninstalling_what_is_not_there(sh_server):
    with pytest.raises(InstallError) as caught:
        sh_server.phone.uninstall("com.example.demo")
    assert caught.value.code == 9568386


def test_bad_files_are_refused_before_the_phone_is_touched(server, app, tmp_path):
    (tmp_path / "broken.hap").write_text("not a zip")
    injected = make_package(tmp_path / "injected.hap", "a;reboot")
    for bad in (tmp_path / "broken.hap", tmp_path / "missing.hap", make_package(tmp_path / "app.zip"), injected):
        with pytest.raises(PackageError, match=bad.name):
            server.phone.install(app, bad)
    with pytest.raises(PackageError):
        server.phone.install()
    assert server.calls == []
