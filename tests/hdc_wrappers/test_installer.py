import pytest

from hdc_wrappers import DeviceLost, InstallError, PackageError
from tests.hdc_wrappers.fakes import SERIAL, make_package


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


def test_an_old_receipt_that_cannot_be_replaced_is_no_success(sh_server, app):
    sh_server.phone.install(app)
    sh_server.tool("sh", 'exec /bin/sh -C "$@"')  # -C refuses to overwrite a file, even for root
    with pytest.raises(InstallError, match="receipt"):
        sh_server.phone.install(make_package(app, code=b"new code"))


def test_reinstall_removes_the_app_first_whether_or_not_it_is_there(sh_server, app):
    assert [sh_server.phone.install(app, reinstall=True) for _ in range(2)] == [True, True]
    assert bm_calls(sh_server) == ["uninstall -n com.example.demo", "install -p hap"] * 2


@pytest.mark.parametrize(
    ("said", "code", "text"),
    [("code:9999999\nerror: something new.\nmore", 9999999, "something new. more"), ("", None, "error: failed")],
)
def test_unknown_errors_keep_their_code_and_text(sh_server, app, said, code, text):
    refuse(sh_server, said)
    with pytest.raises(InstallError, match=text[:12]) as caught:
        sh_server.phone.install(app)
    assert (caught.value.code, caught.value.text[: len(text)]) == (code, text)


def test_a_failed_upload_removes_nothing_but_its_own_files(sh_server, app, tmp_path):
    sh_server.phone.install(app)
    sh_server.on("file send .*test.hap", [])
    with pytest.raises(DeviceLost):
        sh_server.phone.install(app, make_package(tmp_path / "test.hap"), reinstall=True)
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
