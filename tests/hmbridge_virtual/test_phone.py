"""What a client sees of each fault."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from hdc_wrappers import DeviceLost, DeviceUnavailable, HdcTimeout, ServerError
from hmbridge.errors import UsageError
from hmbridge_virtual import VirtualLab
from tests.hmbridge_virtual.phones import BUNDLE, ask, make_hap


@pytest.fixture
def app(device, tmp_path):
    device.install(make_hap(tmp_path / "app.hap"))
    device.start(BUNDLE, "EntryAbility")


def states(lab):
    return [target.state for target in lab.hdc().targets()]


@pytest.mark.parametrize(("fault", "cure"), [("unplug", "plug"), ("kill_server", "restart_server")])
def test_a_lost_link_ends_streams_and_forwards_but_not_apps(lab, virtual, device, app, fault, cure):
    subject = virtual if fault == "unplug" else lab
    with device.stream("sleep 600") as lines, device.forward(9000) as port:
        getattr(subject, fault)()
        with pytest.raises(DeviceLost):
            lines.readline()
        with pytest.raises(DeviceUnavailable if fault == "unplug" else ServerError):
            device.shell("true")
        socket.create_server(("127.0.0.1", port)).close()  # The forward's port is free again.
        getattr(subject, cure)()
        assert ask(lab.port, b"", b"fport ls") == b"[Empty]\r\n"
    assert len(device.processes(BUNDLE)) == 1


def test_a_fault_touches_one_phone_only():
    with VirtualLab(2) as lab:
        first, second = lab.hdc().usable()
        with first.forward(1), second.forward(2):
            lab.phones[0].unplug()
            assert states(lab) == ["Offline", "Connected"]
            assert ask(lab.port, b"", b"fport ls").split()[::2] == [b"VIRTUAL02", b"tcp:2"]
            lab.restart_server()
            assert states(lab) == ["Offline", "Connected"]


def test_a_frozen_phone_is_listed_and_mute(lab, virtual, device):
    virtual.freeze()
    assert states(lab) == ["Connected"]
    with pytest.raises(HdcTimeout):
        device.shell("true", timeout=0.05)
    virtual.thaw()
    device.wait()


def test_a_reboot_keeps_installs_and_nothing_that_ran(virtual, device, app):
    device.shell("power-shell timeout -o 1000")
    device.reboot()
    assert (device.processes(BUNDLE), virtual.screen_timeout_ms) == ([], None)
    assert BUNDLE in device.shell("bm dump -a").text


def test_a_reboot_cures_a_freeze(virtual, device):
    virtual.freeze()
    virtual.reboot()
    device.wait()
    assert device.shell("echo back").text == "back\n"


def test_a_wireless_phone_must_be_dialled_again(lab, virtual):
    virtual.serial = "127.0.0.1:5555"
    device = lab.hdc().connect(virtual.serial)
    virtual.unplug()
    virtual.plug()
    assert states(lab) == ["Offline"]
    device.reconnect()
    assert states(lab) == ["Connected"]


def test_an_untrusting_phone_takes_no_command(lab, virtual, device):
    virtual.trusts_host = False
    assert states(lab) == ["Unauthorized"]
    with pytest.raises(DeviceUnavailable):
        device.shell("true")


def test_xiaoyi_names_an_agent_that_is_not_there(virtual, app):
    with pytest.raises(UsageError, match="no agent 'ride-agent'"):
        virtual.xiaoyi(BUNDLE, "ride-agent")


@pytest.mark.parametrize("delay", [(-1, 5), (5, 1), (0, float("nan"))])
def test_refuses_a_delay_that_is_no_range(delay):
    with pytest.raises(UsageError, match="link_delay_ms"):
        VirtualLab(link_delay_ms=delay)


def test_no_client_is_left_hanging_by_a_server_killed_as_it_connects(lab):
    def knock(restarts):
        while not restarts.done():
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", lab.port), 5) as connection:
                connection.sendall(b"\xff" * 4)
                while connection.recv(100):
                    pass

    with ThreadPoolExecutor(1) as pool:
        restarts = pool.submit(lambda: [lab.restart_server() for _ in range(300)])
        knock(restarts)  # A hang is a TimeoutError.
    assert (restarts.exception(), states(lab)) == (None, ["Connected"])
