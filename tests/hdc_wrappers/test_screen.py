import pytest

from hdc_wrappers import CommandFailed, DeviceLost

RESTORE = "power-shell timeout -r"


@pytest.fixture
def server(server):
    server.on_shell("wakeup", "WakeupDevice is called\n")
    server.on_shell("timeout -o", "Override screen off time to 86400000\n")
    server.on_shell("timeout -r", "Restore screen off time\n")
    return server


def test_the_time_out_is_put_back_after_ctrl_c(server):
    with pytest.raises(KeyboardInterrupt), server.phone.keep_awake():
        raise KeyboardInterrupt
    assert server.commands[-1] == RESTORE


def test_a_failure_worded_like_a_success(server):
    server.on_shell("timeout -o", "Override screen off time to 86400000 failed\n")
    with pytest.raises(CommandFailed, match="timeout -o"):
        server.phone.keep_awake().__enter__()


def test_a_failed_restore_is_told_but_hides_no_other_error(server):
    server.on(RESTORE, [])
    with pytest.raises(DeviceLost), server.phone.keep_awake():
        pass
    with pytest.raises(KeyError), server.phone.keep_awake():
        raise KeyError


def test_a_failed_screenshot_writes_nothing(server, tmp_path):
    server.on_shell("snapshot_display", "error: get pixelmap failed\n")
    with pytest.raises(CommandFailed, match="pixelmap"):
        server.phone.screenshot(tmp_path / "a.jpeg")
    assert list(tmp_path.iterdir()) == []


def test_power_shell_writes_to_the_daemons_own_pipe_as_selinux_demands(server):
    server.on_shell("param|uname", "")
    with server.phone.keep_awake():
        server.phone.describe()
        server.phone.shell("uname")
    assert ["|" in call.command for call in server.calls] == [False, False, False, True, False]


def test_a_time_out_that_a_reboot_has_put_back_is_no_error(server):
    server.on_shell("timeout -r", "Restore screen off time failed\n")
    server.phone.restore_screen_timeout()
    server.on_shell("timeout -r", "sh: power-shell: inaccessible or not found\n")
    with pytest.raises(CommandFailed):
        server.phone.restore_screen_timeout()
