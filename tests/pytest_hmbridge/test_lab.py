"""Runs in a lab where things go wrong."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hmbridge.waiting import poll
from tests.rig import Outcome, Rig, command, environment, run


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path, phones=2, settings={"timeouts": {"blocked_s": 1.5}}) as rig:
        yield rig


def test_a_lab_fault_earns_a_second_pass_and_an_agents_fault_does_not(rig):
    outcome = rig.pytest(
        """
        import pytest

        def test_killed_relay(agent, phone, harm, hm_once):
            turn = agent.conversation().start("wait 300")
            if hm_once("kill"):
                harm(phone, "kill_apps")
            turn.finish()

        def test_lost_frame(agent, phone, harm, hm_once):
            agent.say("hello")
            if hm_once("drop"):
                harm(phone, "drop_link_events", 2)
            agent.say("hello")

        def test_agent_fault_and_then_a_lab_fault(agent, phone, harm, hm_once):
            if hm_once("both"):
                with pytest.raises(AssertionError):
                    agent.say("chunk-after-last")
                harm(phone, "restart_server")
            agent.say("hello")

        def test_has_confirmed_something(agent, phone, harm, hm_once):
            talk = agent.conversation()
            talk.say("ask")
            talk.say("yes, pay")
            if hm_once("paid"):
                harm(phone, "reboot")
            agent.say("hello")

        def test_after(agent):
            agent.say("hello")
        """
    )
    assert {name: (test["outcome"], test["attempt"]) for name, test in outcome.tests.items()} == {
        "test_killed_relay": ("passed", 2),
        "test_lost_frame": ("passed", 2),
        "test_agent_fault_and_then_a_lab_fault": ("failed", 1),
        "test_has_confirmed_something": ("lab-fault", 1),
        "test_after": ("passed", 1),
    }, outcome.output
    for step in ("a new link", "a new relay"):
        assert f"Recovered by {step}." in outcome.notes
    assert "2 failed, 3 passed" in outcome.output
    assert rig.left_behind() == []


def test_a_phone_that_stays_broken_is_set_aside_and_another_workers_phone_takes_over(rig):
    outcome = rig.pytest(
        """
        import pytest

        @pytest.mark.parametrize("number", range(6))
        def test_it(agent, phone, harm, number):
            agent.say("wait 200")
            if phone.serial == "VIRTUAL02":
                harm(phone, "unplug")
            agent.say("hello")
        """,
        "-n2",
    )
    assert outcome.status == 0, outcome.output
    assert {test["device"] for test in outcome.tests.values()} == {"VIRTUAL01"}
    assert 2 in {test["attempt"] for test in outcome.tests.values()}
    assert "Set aside for this run: VIRTUAL02" in outcome.notes
    assert "6 passed" in outcome.output


def test_a_power_cycle_is_the_last_step(rig):
    plug = "import os, xmlrpc.client as x; x.ServerProxy(os.environ['RIG']).harm(os.environ['HMBRIDGE_SERIAL'], 'plug')"
    rig.configure(
        lab={"devices": ["VIRTUAL01"], "reconnect_s": 0.3, "reboot": True, "power_cycle": [sys.executable, "-c", plug]}
    )
    outcome = rig.pytest(
        """
        def test_it(agent, phone, harm, hm_once):
            if hm_once("unplug"):
                harm(phone, "unplug")
            agent.say("hello")
        """
    )
    assert (outcome.status, outcome.notes) == (0, "Recovered by a power cycle."), outcome.output


def test_every_test_runs_on_each_model_and_confirms_once(rig):
    rig.phones[1].model = "Virtual Tablet"
    rig.configure(scenario=[{"name": "pay", "say": ["ask", "yes"], "expect": ["input-required", "completed"]}])
    outcome = rig.hmbridge_test("--each-model", "--", "-k", "test_scenario or in_order")
    assert outcome.status == 0, outcome.output
    assert {name: test["device"] for name, test in outcome.tests.items() if "order" in name} == {
        "test_frames_come_in_order[faulty-agent-pay-Virtual Phone]": "VIRTUAL01",
        "test_frames_come_in_order[faulty-agent-pay-Virtual Tablet]": "VIRTUAL02",
    }
    recorded = "".join(path.read_text("utf-8") for path in outcome.folder.glob("tests/*/recording.jsonl"))
    requests = [event["raw"] for event in map(json.loads, recorded.splitlines()) if event.get("kind") == "request"]
    assert sum('"text":"yes"' in request for request in requests) == 1


def test_fewer_phones_than_needed_is_a_lab_fault(rig):
    rig.configure(scenario=[{"name": "a", "say": ["hello"]}])
    outcome = rig.hmbridge_test("--phones", "3")
    assert outcome.status == 3
    assert "needs 3 phones and 2 can be used" in outcome.output


def _start_endless_run(rig):
    rig.configure(lab={"devices": ["VIRTUAL01"]})
    rig.write_tests(
        """
        import pathlib, signal, time

        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell ignores it for its background jobs

        def test_done(agent, hm_latency):
            hm_latency.add("step", agent.say("hello").total_ms)

        def test_endless(agent):
            agent.say("hello")
            pathlib.Path("under-way").touch()
            time.sleep(100)
        """
    )
    out = rig.next_out()
    process = subprocess.Popen(
        command("pytest", f"--hm-out={out}"), cwd=rig.folder, env=environment(), stdout=subprocess.DEVNULL
    )
    rig.callback(process.wait)
    rig.callback(process.kill)
    assert poll((rig.folder / "under-way").exists, 60, longest_pause=0.1)
    return process, out


def test_a_killed_run_keeps_its_results_and_the_next_clears_only_its_traces(rig):
    process, out = _start_endless_run(rig)
    process.kill()
    process.wait()
    assert len(rig.left_behind()) == 4  # its forward, its relay, the screen, and the note of all these

    status, output = run("hmbridge", "report", out, cwd=rig.folder)
    kept = Outcome(status, output, out)
    assert (kept.outcomes, kept.results["verdict"]) == ({"test_done": "passed"}, "lab-fault"), output
    assert len(kept.results["series"][0]["samples_ms"]) == 1

    rig.configure(app={"packages": ["none"], "agent": None}, lab={"wait_s": 0})
    with rig.lab.hdc().device("VIRTUAL01").forward(9000) as other_tools_port:
        assert rig.pytest("def test_it(phone): pass").status == 0
        assert [f"tcp:{other_tools_port}" in left and left.count("Forward") for left in rig.left_behind()] == [1]


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_puts_the_phone_back_and_reports_what_was_done(rig, stop):
    process, out = _start_endless_run(rig)
    process.send_signal(stop)
    outcome = Outcome(process.wait(60), "", out)
    assert (outcome.status, outcome.outcomes) == (3, {"test_done": "passed"})
    assert rig.left_behind() == []


def test_runs_against_separate_servers_merge_into_what_one_run_over_their_phones_gives(tmp_path):
    def tested(name, phones):
        settings = {"scenario": [{"name": "a", "say": ["hello"]}]}
        with Rig(tmp_path / name, phones=len(phones), settings=settings) as rig:
            for phone, serial in zip(rig.phones, phones, strict=True):
                phone.serial, phone.model = serial, f"Virtual {serial}"
            return rig.hmbridge_test("--each-model", "--samples", "4", "--", "-k", "warm_turns or in_order")

    def shape(outcome):
        results = outcome.results
        series = [s | {"samples_ms": len(s["samples_ms"])} for s in results["series"]]
        tests = sorted((test["id"], test["device"], test["outcome"]) for test in results["tests"])
        return results["verdict"], series, tests, results["budgets"], results["provenance"]["apps"]

    with ThreadPoolExecutor() as pool:
        first, second, together = pool.map(tested, ("first", "second", "together"), ("A", "B", "AB"))
    merged = tmp_path / "merged"
    merge = Outcome(*run("hmbridge", "report", first.folder, second.folder, "--out", merged, cwd=tmp_path), merged)
    assert len(together.results["tests"]) == 4
    assert shape(merge) == shape(together)
