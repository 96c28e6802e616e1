"""The shipped suites, through `hmbridge demo` and `hmbridge test`."""

import json
import shutil
import socket
import sys

import pytest

from hmbridge_virtual import FLIGHT_APP, SAMPLE_APP
from tests.rig import Outcome, Rig, run

QUICK = ["--samples", "2"]


def in_copy(project, tmp_path, *arguments):
    folder = tmp_path / "我的 项目"
    if not folder.exists():
        shutil.copytree(project, folder)
    out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
    return Outcome(*run("hmbridge", "test", "--virtual", "--out", out, *arguments, cwd=folder), out)


def test_the_demo_passes_with_no_finding_and_writes_every_file(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    (tmp_path / "conftest.py").write_text("raise SystemExit('not ours')\n")
    status, output = run("hmbridge", "demo", cwd=tmp_path)
    [folder] = (tmp_path / "hmbridge-results").glob("demo-*")
    results = Outcome(status, output, folder).results

    assert (status, results["verdict"], results["findings"]) == (0, "passed", []), output
    assert {"report.html", "junit.xml", "allure-results"} <= {path.name for path in folder.iterdir()}
    assert {test["id"].partition("/")[0] for test in results["tests"]} == {"hmbridge_device_tests"}
    counts = {(s["scenario"], s["turn"], s["metric"]): len(s["samples_ms"]) for s in results["series"]}
    assert (counts["book", 2, "first_frame"], counts["book", 1, "cold_first_frame"]) == (100, 1)
    assert {metric for _, _, metric in counts} >= {"first_content", "chunk_gap", "total", "cancel"}
    assert "VIRTUAL PHONE" in output
    recorded = "".join(path.read_text("utf-8") for path in folder.glob("tests/*/recording.jsonl"))
    announced = int(output.partition("will send about ")[2].split()[0])
    assert 0.8 < _prompts(recorded) / announced < 1.2
    assert run("hmbridge", "check", *folder.glob("tests/*/recording.jsonl"), cwd=tmp_path)[0] == 0


def _prompts(recorded):
    return sum(e.get("kind") == "request" and "Message" in e["raw"] for e in map(json.loads, recorded.splitlines()))


@pytest.mark.parametrize("mode", ["extension", "system"])
def test_the_suites_and_the_samples_own_tests_pass_in_the_other_modes(tmp_path, mode):
    outcome = in_copy(SAMPLE_APP, tmp_path, "--mode", mode, *QUICK, "--", "tests")
    assert (outcome.status, outcome.results["findings"]) == (0, []), outcome.output
    assert outcome.results["provenance"]["mode"] == mode
    assert list(outcome.outcomes.values()).count("passed") > 30


def test_the_samples_own_tests_pass_under_plain_pytest_with_a_slow_link(tmp_path):
    project = shutil.copytree(SAMPLE_APP, tmp_path / "app")
    with (project / "hmbridge.toml").open("a") as settings:
        settings.write("\n[virtual]\nlink_delay_ms = [0, 40]\n")
    status, output = run("pytest", "--hm-virtual", cwd=project)
    assert (status, "3 passed" in output) == (0, True), output


def test_another_dialect_passes_with_a_warning_when_chosen_and_fails_when_not(tmp_path):
    chosen = in_copy(FLIGHT_APP, tmp_path, *QUICK)
    assert chosen.status == 0, chosen.output
    assert {(f["rule"], f["severity"]) for f in chosen.results["findings"]} == {("other-dialect", "warning")}

    real = in_copy(FLIGHT_APP, tmp_path, "--dialect", "xiaoyi", "--", "-k", "latency or streaming")
    assert real.status == 1
    assert 'dialect = "tasks-send"' in real.output
    recorded = [path.read_text("utf-8") for path in real.folder.glob("tests/*/recording.jsonl")]
    assert (len(recorded), sum(map(_prompts, recorded))) == (6, 1)


def test_a_retail_phones_refusal_of_system_mode_is_explained(tmp_path):
    with Rig(tmp_path, SAMPLE_APP, mode="system", retail=True) as rig:
        outcome = rig.pytest("def test_it(agents): agents['ride-agent'].say('我的订单')")
    assert (outcome.status, outcome.outcomes) == (3, {"test_it": "lab-fault"})
    assert "Only a system app may connect to an agent" in outcome.output


def test_a_slow_first_frame_breaks_the_default_budget_and_a_silent_turn_is_counted(tmp_path):
    scenarios = [{"name": "slow", "say": ["slow-first-frame 1050"]}, {"name": "broken", "say": ["chunk-after-last"]}]
    with Rig(tmp_path, settings={"scenario": scenarios, "latency": {"warmup": 0}}) as rig:
        outcome = rig.hmbridge_test("--samples", "1", "--", "-k", "warm_turns")
    slow = outcome.tests["test_warm_turns[faulty-agent-slow]"]
    assert (outcome.status, slow["outcome"]) == (1, "failed")
    for shown in ("first_frame", "1000", "-> SendStreamingMessage"):
        assert shown in slow["message"].replace(",", "")
    failures = {s["scenario"]: s["failures"] for s in outcome.results["series"] if s["metric"] == "first_frame"}
    assert failures == {"slow": 0, "broken": 1}


def test_an_agent_made_slower_is_caught_against_its_baseline(tmp_path):
    with Rig(tmp_path, settings={"scenario": [{"name": "think", "say": ["slow-first-frame 10"]}]}) as rig:
        only_latency = ["--samples", "20", "--", "-k", "warm_turns"]
        before = rig.hmbridge_test(*only_latency)
        rig.configure(scenario=[{"name": "think", "say": ["slow-first-frame 90"]}])
        after = rig.hmbridge_test("--baseline", before.folder, *only_latency)
    assert (before.status, after.status, set(after.outcomes.values())) == (0, 1, {"passed"}), after.output
    _, compared = run("hmbridge", "compare", before.folder, after.folder, "--json", cwd=tmp_path)
    assert json.loads(compared)["verdict"] == "slower"


def test_exploring_finds_and_shrinks_what_the_fixed_suites_miss(tmp_path):
    scenarios = [{"name": "work", "say": ["wait 150"]}, {"name": "ask", "say": ["ask", "yes, pay"]}]
    settings = {"app": {"agent": "subtle-agent"}, "scenario": scenarios, "explore": {"seconds": 40, "seed": 2}}
    with Rig(tmp_path, settings=settings) as rig:
        outcome = rig.hmbridge_test("--explore", *QUICK)
        failed = {name: test for name, test in outcome.tests.items() if test["outcome"] == "failed"}
        assert list(failed) == ["test_explore"], outcome.output
        pasted = "def " + failed["test_explore"]["message"].rpartition("\ndef ")[2]
        started, cancelled, _said_again = [line.strip() for line in pasted.splitlines()[2:]]
        assert (started, cancelled) == ("turn = talk.start('wait 150')", "turn.cancel(); turn.finish()")
        recording = outcome.folder / failed["test_explore"]["evidence"]["recording"]
        assert "yes, pay" not in recording.read_text("utf-8")
        assert rig.pytest(pasted).status == 1


def test_a_real_phone_gets_no_made_up_prompts(tmp_path):
    with Rig(tmp_path, SAMPLE_APP) as rig:
        outcome = rig.hmbridge_test()
    assert (outcome.status, "Add a scenario" in outcome.output, outcome.folder.exists()) == (2, True, False)


def test_results_overwrite_nothing(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "results.json").write_text("mine")
    status, output = run("hmbridge", "demo", "--out", "out", cwd=tmp_path)
    assert (status, "not an empty folder" in output, (tmp_path / "out" / "results.json").read_text()) == (
        2,
        True,
        "mine",
    )


def test_no_phone_or_no_hdc_exits_3_before_any_build(tmp_path):
    build = {"build": [sys.executable, "-c", "open('was-built', 'w')"], "packages": ["nothing"]}
    with Rig(tmp_path, phones=0, settings={"app": build}) as rig, socket.socket() as unused:
        no_phone = rig.hmbridge_test()
        unused.bind(("127.0.0.1", 0))
        rig.configure(hdc={"port": unused.getsockname()[1], "start_server": True, "program": "no-such-hdc"})
        no_hdc = rig.hmbridge_test()
    assert (no_phone.status, no_hdc.status) == (3, 3)
    assert "USB debugging" in no_phone.output
    assert "no-such-hdc" in no_hdc.output
    assert not (tmp_path / "was-built").exists()
