import subprocess
import sys

import psutil
import pytest

from hmbridge.commands import run_commands
from hmbridge.config import Config, Timeouts
from hmbridge.errors import LabFault, UsageError
from hmbridge.waiting import poll
from tests.hdc_wrappers.fakes import make_program


def run(commands, root, seconds=30):
    config = Config(root=root, timeouts=Timeouts(command_s=seconds))
    run_commands(commands, config, setting="build", failure=LabFault, env={"WORD": "a b; c"})


def python(code):
    return [sys.executable, "-c", code]


def test_commands_run_in_order_in_the_projects_folder_and_no_shell_reads_them(tmp_path):
    append = "import os, sys; open('log', 'a').write(os.environ['WORD'] + sys.argv[1])"
    run([[*python(append), "$1"], [*python(append), "&2"]], tmp_path)
    assert (tmp_path / "log").read_text() == "a b; c$1a b; c&2"


def test_a_failure_shows_the_end_of_the_output(tmp_path):
    with pytest.raises(LabFault, match=r"(?s)exited with 4.*said:.*last words"):
        run(python("print('x' * 9999, 'last', 'words'); raise SystemExit(4)"), tmp_path)


def test_a_whole_command_line_in_one_string_is_explained(tmp_path):
    with pytest.raises(UsageError, match="as its words"):
        run(["hvigorw assembleHap"], tmp_path)


def test_a_command_that_hangs_is_ended_with_its_children(tmp_path):
    child = "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(99)"
    with pytest.raises(LabFault, match="did not end in 2 s"):
        run(python(f"import subprocess; subprocess.run({python(child)!r})"), tmp_path, seconds=2)
    pid = int((tmp_path / "pid").read_text())
    assert poll(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE, 5)


def test_ctrl_c_ends_the_command(tmp_path, monkeypatch):
    started, wait = [], subprocess.Popen.wait

    def interrupted(process, timeout=None):
        if timeout is None:
            return wait(process)
        started.append(process)
        raise KeyboardInterrupt

    monkeypatch.setattr(subprocess.Popen, "wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(python("import time; time.sleep(99)"), tmp_path)
    assert started[0].returncode is not None


def test_output_is_utf_8_whatever_the_code_page(tmp_path):
    with pytest.raises(LabFault, match="签名失败"):
        run(python(f"import os; os.write(1, {'签名失败'.encode()}); raise SystemExit(1)"), tmp_path)


def test_a_script_in_the_project_is_found_without_its_extension(tmp_path):
    make_program(tmp_path / "tools", "open('ran', 'w')")
    run(["./tools/hdc"], tmp_path)
    assert (tmp_path / "ran").exists()


def test_a_file_that_is_no_program_is_explained(tmp_path):
    (tmp_path / "build.exe").write_bytes(b"#!/bin/sh\r\n")
    (tmp_path / "build.exe").chmod(0o755)
    with pytest.raises(UsageError, match="cannot be run"):
        run(["build.exe"], tmp_path)
