"""Choosing and leasing phones, and the guards on them."""

import subprocess
import sys

import pytest

from hmbridge.config import Config, HdcSettings, Lab
from hmbridge.errors import LabFault
from hmbridge.lab import guards
from hmbridge.lab.guards import Guards
from hmbridge.lab.leases import Lease
from hmbridge.lab.observer import Observer
from hmbridge.lab.phones import Phones
from hmbridge_virtual import VirtualLab

HOLDER = """
import sys
from pathlib import Path
from hmbridge.config import Config, Lab
from hmbridge.lab.phones import Phones
from hdc_wrappers import Hdc
config = Config(root=Path(sys.argv[1]), lab=Lab(leases="leases", wait_s=0))
phones = Phones(Hdc("127.0.0.1", int(sys.argv[2]), start_server=False), config, print)
print("ready", flush=True)
input()
lease = phones.lease()
print(lease.phone.serial, flush=True)
input()
"""


@pytest.fixture
def lab():
    with VirtualLab(3) as lab:
        yield lab


@pytest.fixture
def phones(lab, tmp_path):
    def phones(say=print, **settings):
        config = Config(root=tmp_path, lab=Lab(**{"leases": "leases", "wait_s": 0} | settings), hdc=HdcSettings())
        return Phones(lab.hdc(), config, say)

    return phones


def test_runs_started_together_never_share_a_phone_and_a_killed_one_frees_its_own(lab, phones, tmp_path):
    holders = [
        subprocess.Popen(
            [sys.executable, "-c", HOLDER, tmp_path, str(lab.port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for _ in lab.phones
    ]
    try:
        assert [holder.stdout.readline() for holder in holders] == ["ready\n"] * 3
        for holder in holders:
            print(file=holder.stdin, flush=True)
        held = [holder.stdout.readline().strip() for holder in holders]
        assert sorted(held) == [phone.serial for phone in lab.phones]
        with pytest.raises(LabFault, match=r"is held by .*\(pid \d+\)"):
            phones().lease()
        holders[1].kill()
        holders[1].wait()
        with phones().lease() as lease:
            assert lease.phone.serial == held[1]
    finally:
        for holder in holders:
            holder.kill()
            holder.communicate()


def test_a_run_waits_for_a_phone_to_come_free(phones):
    taken = phones(devices=["VIRTUAL02"]).lease()
    with phones(lambda _: taken.__exit__(), devices=["VIRTUAL02"], wait_s=10).lease() as lease:
        assert lease.phone.serial == "VIRTUAL02"


def test_looking_at_a_lease_does_not_take_it(lab, tmp_path):
    lease = Lease(lab.hdc().device("VIRTUAL01"), Config(root=tmp_path, lab=Lab(leases="leases")))
    assert lease.holder() is None
    assert lease.take()


def test_a_lease_folder_that_cannot_be_used_is_explained(phones, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LabFault, match=r"Cannot lease VIRTUAL01 in .*set \[lab\] leases"):
        phones(leases="file/leases").lease()


def test_phones_are_chosen_by_model_and_api_level(lab, phones):
    lab.phones[1].model, lab.phones[2].api_level = "Virtual Tablet", 26
    with phones(models=["virtual tablet"]).lease() as by_model, phones(min_api=26).lease() as by_level:
        assert (by_model.phone.serial, by_level.phone.serial) == ("VIRTUAL02", "VIRTUAL03")
    with pytest.raises(LabFault, match="No usable phone has the serial, model and API level"):
        phones(min_api=99).lease()
    with pytest.raises(LabFault, match="of the model Watch"):
        phones(each_model=True, models=["Virtual Tablet", "Watch"]).require(1)


class Notes(Observer):
    def __init__(self, when_waiting=bool):
        self.notes = []
        self.when_waiting = when_waiting

    def say(self, text):
        self.when_waiting()

    def note(self, text, serial):
        self.notes.append(text)


@pytest.mark.parametrize(
    ("condition", "value", "guard", "message"),
    [
        ("temperature_c", 45.0, "heat", "45.0 °C"),
        ("battery_percent", 5, "battery", "5%"),
        ("power_saving", True, "power-saving", "power saving is on"),
        ("locked", True, "locked", "screen is locked"),
    ],
)
def test_each_guard_is_a_lab_fault_unless_waived_with_a_note(lab, condition, value, guard, message):
    setattr(lab.phones[0], condition, value)
    phone, observer = lab.hdc().device("VIRTUAL01"), Notes()
    with pytest.raises(LabFault, match=message):
        Guards(phone, Lab(cool_down_s=0), observer).check()
    assert Guards(phone, Lab(waive_guards=[guard]), observer).check() is False
    assert [f"The {guard} guard is waived" in note for note in observer.notes] == [True]


def test_a_phone_that_heats_up_between_samples_is_waited_for(lab, monkeypatch):
    monkeypatch.setattr(guards, "CHECK_EVERY_S", 0)
    observer = Notes(lambda: setattr(lab.phones[0], "temperature_c", 30.0))
    wakings = []
    watch = Guards(lab.hdc().device("VIRTUAL01"), Lab(), observer, lambda: wakings.append(True))
    assert watch.check() is False
    lab.phones[0].temperature_c = 50.0
    assert watch.check() is True
    assert "50.0 °C" in observer.notes[0]
    assert len(wakings) == 2  # for the wait, and again after it


def test_a_guard_that_the_phone_cannot_report_is_noted(lab):
    phone, observer = lab.hdc().device("VIRTUAL01"), Notes()
    described = phone.describe()
    phone.describe = lambda: type(described)(**vars(described) | {"temperature_c": None})
    Guards(phone, Lab(), observer).check()
    assert observer.notes == ["The heat guard could not be checked: this phone does not report it."]
