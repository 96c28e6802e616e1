"""The plugin, by running small pytest projects."""

import json
from xml.etree import ElementTree

import pytest

from tests.rig import Rig, run


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as rig:
        yield rig


def test_a_run_that_uses_none_of_our_fixtures_is_left_alone(tmp_path):
    (tmp_path / "hmbridge.toml").write_text("this would not parse")
    (tmp_path / "test_it.py").write_text(
        "import sys, pytest\n"
        "@pytest.fixture\n"
        "def agent(): return 'their own'\n"
        "def test_it(agent):\n"
        "    ours = {name for name in sys.modules if 'hmbridge' in name or 'hdc_' in name}\n"
        "    assert ours == {'pytest_hmbridge', 'hmbridge', 'hmbridge.options'}\n"
    )
    status, output = run("pytest", "-p", "no:cacheprovider", cwd=tmp_path)
    assert status == 0, output
    assert {path.name for path in tmp_path.iterdir()} <= {"hmbridge.toml", "test_it.py", "__pycache__"}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("mixed")) as rig:
        rig.configure(
            app={"setup": [["python", "-c", "import os; open('setup', 'a').write(os.environ['HMBRIDGE_SERIAL'])"]]},
            budgets={"custom.render": {"p50": 5}},
            lab={"screenshots": True},
            timeouts={"settle_ms": 200},
            waiver=[{"rule": "status-after-end", "reason": "known, being fixed"}],
        )
        with (rig.folder / "conftest.py").open("a") as conftest:
            conftest.write("def pytest_hmbridge_setup(phone):\n    open('setup', 'a').write(' hook ' + phone.serial)\n")
        outcome = rig.pytest(
            """
            import pytest
            from hmbridge import AgentFault

            PIDS = []

            def test_sound(agent, phone):
                assert agent.say("hello").text == "ok"
                PIDS.append(phone.processes(agent.spec.bundle))

            def test_late_frame(agent):
                agent.say("late-artifact")

            def test_same_process(agent, phone):
                agent.say("hello")
                assert [p.pid for p in phone.processes(agent.spec.bundle)] == [p.pid for p in PIDS[0]]

            def test_swallowed(agent):
                with pytest.raises(AgentFault):
                    agent.say("chunk-after-last")

            def test_skipped_after_a_fault(agent):
                agent.say("late-artifact")
                pytest.skip("never mind")

            def test_waived(agent):
                agent.say("restart")

            def test_own_assertion(agent):
                agent.authorize("my-secret-key", timeout=0.1)
                assert agent.say("<b>\\x1b[2J").text == "no"

            def test_left_running(agent):
                agent.conversation().start("crash-later")

            def test_own_series(hm_latency):
                hm_latency.add("render", 9)

            def test_very_late_frame(agent):
                agent.say("late-artifact 800")

            def test_innocent(agent):
                agent.say("wait 1000")

            def test_not_exercised(agent):
                pytest.skip("nothing to try")

            def test_plain():
                pass
            """,
            "--junitxml=own.xml",
        )
        yield rig, outcome


def test_each_test_gets_its_own_verdict(mixed):
    _, outcome = mixed
    failed = {name for name, verdict in outcome.outcomes.items() if verdict == "failed"}
    assert failed == {
        "test_late_frame",
        "test_swallowed",
        "test_skipped_after_a_fault",
        "test_own_assertion",
        "test_left_running",
        "test_own_series",
    }, outcome.output
    assert outcome.outcomes["test_not_exercised"] == "not-exercised"
    assert (outcome.status, outcome.results["verdict"], len(outcome.tests)) == (1, "failed", 13)
    assert "6 failed, 6 passed, 1 skipped" in outcome.output


def test_a_finding_is_shown_with_its_frames_and_no_traceback(mixed):
    message = mixed[1].tests["test_late_frame"]["message"]
    assert message.startswith('error  artifact-after-end  faulty-agent, "late-artifact"')
    assert "<-- here" in message
    assert "\x1b[2J" not in mixed[1].output


def test_a_frame_after_its_test_fails_the_run_under_that_tests_name(mixed):
    tests = [finding["test"] for finding in mixed[1].results["findings"] if finding["rule"] == "artifact-after-end"]
    assert "test_it.py::test_very_late_frame" in tests
    assert not any("innocent" in test for test in tests)


def test_set_up_runs_once_and_everything_is_put_back(mixed):
    rig, _ = mixed
    assert (rig.folder / "setup").read_text() == "VIRTUAL01 hook VIRTUAL01"
    assert rig.left_behind() == []


def test_only_failed_tests_keep_evidence_and_it_holds_no_secret(mixed):
    _, outcome = mixed
    assert set(outcome.tests["test_sound"]["evidence"]) == {"recording"}
    evidence = outcome.tests["test_own_assertion"]["evidence"]
    assert set(evidence) >= {"recording", "screenshot"}
    assert all((outcome.folder / path).stat().st_size for path in evidence.values())
    stored = b"".join(path.read_bytes() for path in outcome.folder.glob("tests/*/*"))
    assert b"my-secret-key" not in stored
    everything = b"".join(path.read_bytes() for path in outcome.folder.rglob("*") if path.is_file())
    assert everything.count(b"token=") == everything.count(b"token=(removed)")
    assert b"Bearer" not in everything


def test_allure_has_a_step_for_each_turn_and_the_evidence(mixed):
    stored = [json.loads(path.read_text("utf-8")) for path in mixed[1].folder.glob("allure-results/*-result.json")]
    late = next(result for result in stored if result["name"] == "test_late_frame")
    assert late["status"] == "failed"
    assert [step["status"] for step in late["steps"]] == ["failed"]
    assert 'SendStreamingMessage "late-artifact": COMPLETED, first_frame' in late["steps"][0]["name"]
    assert {"timeline", "recording"} <= {attachment["name"] for attachment in late["attachments"]}


def test_allure_is_red_for_a_frame_that_came_after_its_test(mixed):
    stored = [json.loads(path.read_text("utf-8")) for path in mixed[1].folder.glob("allure-results/*-result.json")]
    red = [result["name"] for result in stored if result["status"] == "failed"]
    assert "artifact-after-end test_it.py::test_very_late_frame" in red


def test_both_junit_files_name_the_phone(mixed):
    rig, outcome = mixed
    for path in (outcome.folder / "junit.xml", rig.folder / "own.xml"):
        case = ElementTree.parse(path).find(".//testcase[@name='test_sound']")
        assert case.find(".//property[@name='device']").get("value") == "VIRTUAL01"


def test_tests_are_made_for_each_agent_and_scenario(rig):
    rig.configure(app={"agent": None}, scenario=[{"name": "a", "say": ["x"], "agent": "faulty-agent"}])
    outcome = rig.pytest("def test_each(agent): pass\ndef test_said(hm_scenario): pass")
    assert outcome.outcomes == {
        "test_each[faulty-agent]": "passed",
        "test_each[subtle-agent]": "passed",
        "test_each[legacy-agent]": "passed",
        "test_said[faulty-agent-a]": "passed",
        "test_said[subtle-agent]": "not-exercised",
        "test_said[legacy-agent]": "not-exercised",
    }


def test_the_phone_fixture_needs_no_app(rig):
    rig.configure(app={"packages": ["nothing"], "agent": None})
    outcome = rig.pytest("def test_it(phone): assert phone.shell('echo hi').text == 'hi\\n'")
    assert (outcome.status, outcome.outcomes) == (0, {"test_it": "passed"}), outcome.output


@pytest.mark.parametrize("workers", ["0", "2"])
def test_no_phone_is_a_lab_fault_said_once(rig, workers):
    rig.phones[0].unplug()
    outcome = rig.pytest("def test_a(agent): pass\ndef test_b(agent): pass", "-n", workers)
    assert (outcome.status, outcome.results["verdict"]) == (3, "lab-fault"), outcome.output
    assert outcome.output.lower().count("offline") == 1
    assert "Traceback" not in outcome.output


def test_bad_settings_are_bad_usage(rig):
    rig.configure(latency={"sampels": 3})
    outcome = rig.pytest("def test_it(agent): pass")
    assert outcome.status == 2
    assert "Did you mean `samples`?" in outcome.output
    assert not outcome.folder.exists()


def test_a_set_up_hook_that_fails_is_no_fault_of_the_agents(rig):
    (rig.folder / "conftest.py").write_text("def pytest_hmbridge_setup(phone):\n    raise KeyError('password')\n")
    outcome = rig.pytest("def test_it(agent): pass")
    assert (outcome.status, outcome.outcomes) == (3, {"test_it": "lab-fault"})
    assert "KeyError: 'password'" in outcome.output


def test_a_run_whose_tests_of_ours_are_deselected_needs_no_phone(rig):
    rig.phones[0].unplug()
    outcome = rig.pytest("def test_ours(agent): pass\ndef test_unit(): pass", "-k", "unit")
    assert (outcome.status, outcome.folder.exists()) == (0, False), outcome.output
