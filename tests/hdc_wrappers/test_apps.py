import shlex

import pytest

from hdc_wrappers import AppError, BadArgument, HdcTimeout, Process

BUNDLE = "com.example.demo"
LOCKED = "Error Code:10106102  Error Message:The device screen is locked\nError cause: developer mode\n"
LISTING = """\
    PID S ARGS
      1 S init --second-stage
   4321 S com.example.demo
  14322 R com.example.demo:agent
   4323 Z com.example.demo
   4400 S com.example.demo2
   4500 S aa test -b com.example.demo
"""


def test_start_passes_parameters_as_text(server):
    server.on_shell("aa start", "start ability successfully.\n")
    server.phone.start(BUNDLE, "Agent", module="entry", parameters={"say": "it's $5; 好"})
    expected = ["aa", "start", "-b", BUNDLE, "-a", "Agent", "-m", "entry", "--ps", "say", "it's $5; 好"]
    assert shlex.split(server.commands[0]) == expected


@pytest.mark.parametrize(
    ("said", "code", "words"),
    [
        (f"error: failed to start ability.\n{LOCKED}", 10106102, "Unlock the phone"),
        ("Error Code:10106101  Error Message:Another ability is being started\n", 10106101, "Try again"),
        ("Error Code:12345678  Error Message:Something new\n", 12345678, r"Something new \(12345678\)"),
        ("", None, "no reason"),
    ],
)
def test_a_refused_start(server, said, code, words):
    server.on_shell("aa start", said)
    with pytest.raises(AppError, match=words) as caught:
        server.phone.start(BUNDLE, "Agent")
    assert caught.value.code == code


def test_what_aa_would_misread_is_refused(server):
    with pytest.raises(BadArgument):
        server.phone.start(BUNDLE, "Agent", parameters={"offset": "-1"})
    with pytest.raises(BadArgument):
        server.phone.stop("-h")


def test_processes_are_the_bundles_own(server):
    server.on_shell("ps", LISTING)
    assert server.phone.processes(BUNDLE) == [Process(4321, BUNDLE, False), Process(14322, f"{BUNDLE}:agent", True)]


def test_a_refused_stop_matters_only_if_the_app_runs(server):
    server.on_shell("force-stop", "error: failed to force stop process.\n")
    server.on_shell("^ps", LISTING)
    server.phone.stop("com.example.idle")
    with pytest.raises(AppError, match="failed to force stop"):
        server.phone.stop(BUNDLE)


def test_a_runners_lines_are_its_own_whatever_they_look_like(server):
    lines = ["hello", "error: from the runner", "TestFinished-ResultCode: 0", "user test finished."]
    server.on_shell("aa test", "\n".join(lines))
    with server.phone.test(BUNDLE, "entry_test", "/ets/testrunner/R", parameters={"class": "A#b"}) as stream:
        assert list(stream) == lines
    assert server.commands == [f"aa test -b {BUNDLE} -m entry_test -s unittest /ets/testrunner/R -s class 'A#b'"]


@pytest.mark.parametrize(
    ("said", "status", "code"),
    [(f"error: failed to start user test.\n{LOCKED}", 0, 10106102), ("", 0, None), ("sh: aa: not found\n", 127, None)],
)
def test_a_runner_that_does_not_start(server, said, status, code):
    server.on_shell("aa test", said, status)
    with server.phone.test(BUNDLE, "entry_test", "R") as stream, pytest.raises(AppError) as caught:
        list(stream)
    assert caught.value.code == code


def test_a_silent_runner_times_out(server):
    server.on("aa test", lambda call: (call.output(status=None), call.hang()))
    with server.phone.test(BUNDLE, "entry_test", "R") as stream, pytest.raises(HdcTimeout):
        stream.readline(0.05)


def test_a_missing_test_module_is_a_refusal_though_worded_as_a_result(server):
    result = "TestFinished-ResultCode: -1\nTestFinished-ResultMsg: The specified module name is not found.\n"
    server.on_shell("aa test", f"{result}error: failed to start user test.\n")
    with server.phone.test(BUNDLE, "entry_test", "R") as stream, pytest.raises(AppError, match="module name is not"):
        list(stream)
