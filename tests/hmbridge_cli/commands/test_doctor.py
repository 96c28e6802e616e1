import getpass
import re
import shutil

import pytest

from hdc_wrappers import AppError, CommandFailed, Device
from hmbridge.relay.link import Link
from tests.hmbridge_cli.console import hmbridge
from tests.rig import FAULTY_APP, FAULTY_BUNDLE, Rig


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Rig(tmp_path, serial_prefix="FMR0223C") as rig:
        rig.phones[0].model = "ALN-AL00"
        yield rig


@pytest.fixture
def sent(monkeypatch):
    """Every request that goes to an agent."""
    requests, send = [], Link.send

    def spy(link, op, agent="", payload=""):
        requests.extend([payload] * (op == "send"))
        send(link, op, agent, payload)

    monkeypatch.setattr(Link, "send", spy)
    return requests


def outcomes(result):
    rows = re.findall(r"^(ok|FAILED|no|unclear|not tried) +(\S+(?: \S+)*)", result.stdout, re.MULTILINE)
    return {name: outcome for outcome, name in rows}


def test_a_sound_phone_gets_one_first_message_and_is_left_as_it_was(rig, sent):
    rig.configure(scenario=[{"name": "a", "say": ["ask", "confirm"]}, {"name": "b", "say": ["other"]}])
    result = hmbridge("doctor")
    untried = {name for name, outcome in outcomes(result).items() if outcome != "ok"}

    assert result.exit_code == 0
    assert untried == {"screen off", "frame limit", "system relay", "real Xiaoyi"}
    assert re.findall(r'"text":"(\w+)"', "".join(sent)) == ["ask"]
    assert "proves nothing" not in result.stdout
    assert rig.left_behind() == []


def test_with_no_scenario_nothing_is_asked_for_and_a_refused_launch_fails_nothing(rig, sent):
    rig.phones[0].refuse_extension_start = True
    result = hmbridge("doctor", "--screen-off", 1)
    assert result.exit_code == 0
    assert set(re.findall(r'"method":"(\w+)"', "".join(sent))) == {"CancelTask"}
    assert [outcomes(result)[name] for name in ("request", "aa start", "screen off")] == ["ok", "no", "ok"]
    assert outcomes(result)["kit answers"] == "ok"
    assert rig.left_behind() == []


@pytest.mark.parametrize(
    ("harm", "step", "advice", "status"),
    [
        (lambda rig: rig.lab.kill_server(), "hdc", "hdc", 3),
        (lambda rig: setattr(rig.phones[0], "trusts_host", False), "trust", "tap Trust", 3),
        (lambda rig: rig.phones[0].freeze(), "trust", "runs no command. Plug it in again", 3),
        (lambda rig: setattr(rig.phones[0], "api_level", 20), "API level", "Update its system", 3),
        (lambda rig: setattr(rig.phones[0], "locked", True), "lock screen", "Unlock it", 3),
        (lambda rig: rig.packages[-1].unlink(), "packages", "hmbridge init", 2),
        (lambda rig: rig.configure(scenario=[{"name": "a", "say": ["missing-kit"]}]), "request", "virtual phone", 3),
    ],
)
def test_it_stops_at_the_first_step_that_fails(rig, harm, step, advice, status):
    harm(rig)
    result = hmbridge("doctor")
    steps = list(outcomes(result).items())[:10]
    place = steps.index((step, "FAILED"))

    assert result.exit_code == status
    assert advice in result.stdout.partition("FAILED")[2]
    assert [outcome for _, outcome in steps] == ["ok"] * place + ["FAILED"] + ["not tried"] * (9 - place)


@pytest.mark.parametrize(
    ("harm", "kept"),
    [
        (lambda rig: rig.configure(scenario=[{"name": "a", "say": ["crash 13800138000"]}]), "broke a rule: crash"),
        (lambda rig: rig.packages[0].write_text("13800138000"), "PackageError in hdc_wrappers.packages"),
        (lambda rig: rig.phones[0].unplug(), "DeviceUnavailable in hdc_wrappers.client"),
        (lambda rig: rig.phones[0].unplug(), "1 Offline (USB)"),
        (lambda rig: setattr(rig.phones[0], "trusts_host", False), "1 Unauthorized (USB)"),
    ],
)
def test_the_report_names_nobody(rig, harm, kept):
    harm(rig)
    result = hmbridge("doctor", "--report", "report.md")
    report = (rig.folder / "report.md").read_text("utf-8")
    private = ["FMR0223C", "13800138000", rig.folder.name, getpass.getuser(), FAULTY_BUNDLE, "faulty-agent", "planted"]

    assert kept in report
    assert any(word in result.stdout for word in private)
    assert [word for word in private if word in report] == []
    assert not re.search(r"[0-9a-f]{32}|\w[/\\]\w", report)


def harm_at(monkeypatch, words, harm):
    """Do harm as the first request with these words goes out."""
    pending, send = [harm], Link.send

    def spy(link, op, agent="", payload=""):
        if words in payload and pending:
            pending.pop()()
        send(link, op, agent, payload)

    monkeypatch.setattr(Link, "send", spy)


def refuse(monkeypatch, method, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(Device, method, fail)


def test_a_phone_lost_in_a_probe_refutes_no_assumption(rig, monkeypatch):
    harm_at(monkeypatch, " " * 1000, rig.phones[0].unplug)
    found = outcomes(hmbridge("doctor"))
    assert [found[name] for name in ("large request", "burst", "whose fault")] == ["unclear", "not tried", "not tried"]


def test_a_phone_lost_in_a_step_casts_no_doubt_on_the_mode(rig, monkeypatch):
    harm_at(monkeypatch, "CancelTask", rig.phones[0].unplug)
    result = hmbridge("doctor")
    assert [outcomes(result)[name] for name in ("request", "kit answers")] == ["FAILED", "not tried"]
    assert "--mode" not in result.stdout


def test_a_phone_without_ps_passes_every_step(rig, monkeypatch):
    refuse(monkeypatch, "processes", CommandFailed("ps: inaccessible or not found"))
    result = hmbridge("doctor")
    assert result.exit_code == 0
    assert [outcomes(result)[name] for name in ("install", "aa start", "whose fault")] == ["ok", "unclear", "no"]


@pytest.mark.parametrize(("code", "outcome"), [(10106102, "unclear"), (10106101, "unclear"), (None, "no")])
def test_a_passing_refusal_is_no_verdict_on_aa_start(rig, monkeypatch, code, outcome):
    refuse(monkeypatch, "start", AppError("refused", code))
    result = hmbridge("doctor")
    assert outcomes(result)["aa start"] == outcome
    assert "(None)" not in result.stdout


@pytest.fixture
def rig_with(tmp_path, monkeypatch):
    """A rig whose agent has these methods as well."""
    monkeypatch.chdir(tmp_path)

    def make(methods, **options):
        app = shutil.copytree(FAULTY_APP, tmp_path / "app")
        source = app / "entry/src/main/ets/agents/FaultyAgent.ets"
        source.write_text(source.read_text("utf-8").replace("  private floods", f"{methods} private floods"), "utf-8")
        return Rig(tmp_path, app, settings={"app": {"agent": "faulty-agent"}}, **options)

    return make


@pytest.mark.parametrize("waived", [False, True])
@pytest.mark.parametrize(("mode", "step"), [("hosted", "agent"), ("extension", "relay start")])
def test_a_dead_process_passes_no_step(rig_with, mode, step, waived):
    with rig_with("onConnect() { throw new Error('planted'); }", mode=mode) as rig:
        rig.configure(waiver=[{"rule": "crash", "reason": "known"}] * waived)
        result = hmbridge("doctor")
    assert (result.exit_code, outcomes(result)[step]) == (1, "FAILED")
    assert result.stdout.count("Error: planted") == 1


def test_a_waiver_does_not_stand_in_for_an_answer(rig):
    rig.configure(scenario=[{"name": "a", "say": ["crash"]}], waiver=[{"rule": "crash", "reason": "known"}])
    result = hmbridge("doctor")
    assert (result.exit_code, outcomes(result)["request"]) == (1, "FAILED")


def test_a_relay_that_dies_with_the_screen_off_did_not_keep_answering(rig_with, monkeypatch):
    shell, links, send = Device.shell, [], Link.send

    def crash_on_suspending(phone, command, *rest, **options):
        if command == "power-shell suspend":
            send(links[-1], "auth", "faulty-agent", "hello")
        return shell(phone, command, *rest, **options)

    monkeypatch.setattr(Link, "send", lambda link, *rest: (links.append(link), send(link, *rest)))
    monkeypatch.setattr(Device, "shell", crash_on_suspending)
    with rig_with("onAuth() { throw new Error('planted'); }"):
        assert outcomes(hmbridge("doctor", "--screen-off", 3))["screen off"] == "unclear"


def test_an_internal_error_does_not_show_that_the_kit_works(rig_with):
    reply = "{ jsonrpc: '2.0', id: JSON.parse(request.data).id, error: { code: -32603, message: 'no server' } }"
    with rig_with(f"onCreate() {{}} receive(request) {{ request.send(JSON.stringify({reply})); }}"):
        assert outcomes(hmbridge("doctor"))["kit answers"] == "unclear"


def test_its_advice_is_never_to_run_itself(rig, monkeypatch):
    rig.configure(timeouts={"blocked_s": 1})
    harm_at(monkeypatch, "CancelTask", rig.phones[0].kill_apps)
    result = hmbridge("doctor")
    assert outcomes(result)["request"] == "FAILED"
    assert "hmbridge doctor" not in result.stdout
    assert "hilog" in result.stdout


def test_a_report_overwrites_nothing(rig):
    assert hmbridge("doctor", "--report", "hmbridge.toml").exit_code == 2


def test_outside_a_project_it_goes_as_far_as_the_phone(rig, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("elsewhere")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("OHOS_HDC_SERVER_PORT", str(rig.lab.port))
    monkeypatch.setenv("PUBLIC", str(folder))
    result = hmbridge("doctor")
    assert result.exit_code == 0
    assert list(outcomes(result).values()) == ["ok"] * 4 + ["not tried"] * 6
    assert "Run this in a DevEco project" in result.stdout


def test_the_virtual_phone_proves_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = hmbridge("doctor", "--virtual", "--mode", "system", "--report", "报告.md")
    assert result.exit_code == 0
    assert [outcomes(result)[name] for name in ("request", "frame limit", "system relay")] == ["ok"] * 3
    assert "proves nothing about hardware" in result.stdout
    assert "proves nothing about hardware" in (tmp_path / "报告.md").read_text("utf-8")
