import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from ci import nightly as script
from hmbridge_cli.main import main
from hmbridge_reports import journal
from hmbridge_reports.journal import AppInfo, Journal, PhoneInfo, RunEnded, RunInfo, Sample
from hmbridge_virtual import SAMPLE_APP
from tests.tools import require

ROOT = Path(__file__).parents[2]
HOSTS = Path("nightly-results/hosts")
REPORT = Path("nightly-results/report")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "job-summary.md"))


def nightly(*arguments):
    command = [sys.executable, ROOT / "ci" / "nightly.py", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", check=False)


@pytest.fixture
def publish(monkeypatch):
    """The last step with `hmbridge report` run in this process, which saves a second each time."""

    def hmbridge(arguments, log):
        return CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code

    monkeypatch.setattr(script, "_hmbridge", hmbridge)
    return lambda *arguments: CliRunner().invoke(script.publish, arguments, catch_exceptions=False).exit_code


def write_run(folder, phone, *, outcome="passed", build="a", ms=100):
    noise = random.Random(phone)
    with Journal(folder, "main") as run:
        run.write(RunInfo("2026-05-01T02:00:00+08:00", phone, mode="hosted", apps=[AppInfo("app", "1", build)]))
        run.write(PhoneInfo(phone, "Model"))
        for _ in range(40):
            run.write(Sample(phone, "agent", "book", 1, {"first_frame": [ms + noise.random()]}))
        run.write(journal.TestResult(f"test_on_{phone}", outcome, phone))
        run.write(RunEnded())
    (folder / "allure-results").mkdir()
    (folder / "allure-results" / f"{phone}-result.json").write_text("{}")


def merged():
    return json.loads((REPORT / "results.json").read_text("utf-8"))


def page():
    return (REPORT / "summary.md").read_text("utf-8").replace("\\", "")


@pytest.mark.parametrize("workflow", ["ci/github-nightly.yml", ".github/workflows/tests.yml"])
def test_the_workflows_pass_actionlint(workflow):
    def lint(text):
        return subprocess.run([require("actionlint"), "-"], input=text, capture_output=True, check=False)

    text = (ROOT / workflow).read_bytes()
    assert (lint(text).stdout, lint(text).returncode) == (b"", 0)
    assert lint(text.replace(b"matrix.", b"matrix.no_")).returncode == 1


def test_a_night_on_the_sample_app():
    shutil.copytree(SAMPLE_APP, ".", dirs_exist_ok=True)
    with Path("hmbridge.toml").open("a", encoding="utf-8") as settings:
        settings.write("\n[explore]\nseconds = 0.5\n")
    tested = nightly("test", "lab-1", "--virtual", "--", "--samples", "2", "--", "-k", "explore or latency")
    assert tested.returncode == 0, tested.stdout
    published = nightly("publish", "lab-1")
    assert (published.returncode, merged()["verdict"]) == (0, "passed"), published.stdout
    assert list((REPORT / "allure-results").glob("*-result.json"))
    assert "test_explore" in (REPORT / "junit.xml").read_text("utf-8")
    doctor = (HOSTS / "lab-1" / "doctor.txt").read_text("utf-8")
    assert "Traceback" not in doctor
    assert "Usage:" not in doctor


def test_publishes_a_red_night_whole():
    write_run(HOSTS / "lab-1" / "run", "A", outcome="failed")
    write_run(HOSTS / "lab-2" / "run", "B")
    write_run(HOSTS / "lab-3" / "run", "C")
    (HOSTS / "lab-3" / "run" / "results.json").write_text('{"form')
    assert nightly("publish", "lab-1", "lab-2", "lab-3").returncode == 1
    assert [test["id"] for test in merged()["tests"]] == ["test_on_A", "test_on_B"]
    assert "lab-3 sent no results" in page()
    assert Path("job-summary.md").read_bytes() == (REPORT / "summary.md").read_bytes()
    gathered = {path.name for path in (REPORT / "allure-results").iterdir()}
    assert gathered == {"A-result.json", "B-result.json", "categories.json", "environment.properties"}


def test_no_results_at_all_is_a_lab_fault(publish):
    assert publish("lab-1") == 3
    assert merged()["verdict"] == "lab-fault"


def test_different_builds_are_never_a_pass(publish):
    write_run(HOSTS / "lab-1" / "run", "A")
    write_run(HOSTS / "lab-2" / "run", "B", build="b")
    assert publish("lab-1", "lab-2") == 3
    assert "different builds" in page()


def test_a_host_that_stopped_early_is_in_the_report(publish):
    stopped = nightly("test", "lab-1", "--virtual", "--", "--no-such-option")
    assert stopped.returncode == 2
    write_run(HOSTS / "lab-2" / "run", "B")
    assert publish("lab-1", "lab-2") == 3
    assert "On lab-1, `hmbridge test` stopped with status 2" in page()


@pytest.mark.parametrize(("ms", "status"), [(100, 0), (200, 1)])
def test_compares_with_the_pinned_baseline(publish, ms, status):
    write_run(Path("ci/baseline/1.0"), "A", build="old")
    write_run(HOSTS / "lab-1" / "run", "A", ms=ms)
    assert publish("lab-1") == status


def test_a_bad_baseline_does_not_cost_the_report(publish):
    write_run(HOSTS / "lab-1" / "run", "A")
    assert (publish("lab-1", "--baseline", "gone"), merged()["verdict"]) == (2, "passed")


@pytest.mark.parametrize(("host", "said"), [("../x", "cannot name a folder"), ("lab-1", "earlier night")])
def test_overwrites_nothing(host, said):
    (HOSTS / "lab-1").mkdir(parents=True)
    refused = nightly("test", host, "--virtual")
    assert (refused.returncode, said in refused.stdout) == (2, True)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins for the build tools are shell scripts")
def test_builds_until_a_command_fails(tmp_path, monkeypatch):
    shutil.copytree(SAMPLE_APP, ".", dirs_exist_ok=True)
    for tool, status in [("ohpm", 0), ("hvigorw", 1)]:
        Path(tool).write_text(f"#!/bin/sh\necho {tool} $1 >> ran\nexit {status}\n")
        Path(tool).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert nightly("build").returncode == 2
    assert Path("ran").read_text() == "ohpm install\nhvigorw assembleHap\n"
