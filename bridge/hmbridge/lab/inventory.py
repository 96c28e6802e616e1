"""Every phone that the hdc server knows: its condition, who holds it, and what keeps it from use."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial

import msgspec

from hdc_wrappers import Device, Hdc, HdcError, HdcTimeout, Target
from hmbridge.config import Config
from hmbridge.lab.guards import read_guards, too_old
from hmbridge.lab.leases import Lease
from hmbridge.lab.phones import FROZEN, hdc_for, require_answer

_SERVICE_HANGS = "the phone runs commands, but a system service does not report its condition. Restart the phone."


class Listed(msgspec.Struct, kw_only=True):
    """None means that the phone did not report it."""

    serial: str
    state: str  # hdc's word, or "Unresponsive"
    usable: bool
    held_by: str | None
    hint: str  # why it is not usable, or why a run would wait before measuring on it
    model: str | None = None
    os_build: str | None = None
    api_level: int | None = None
    battery_percent: int | None = None
    temperature_c: float | None = None
    power_saving: bool | None = None
    locked: bool | None = None


def list_phones(config: Config) -> list[Listed]:
    """All are asked at once, so that a frozen one costs one short wait."""
    hdc = hdc_for(config)
    targets = hdc.targets()
    if not targets:
        return []
    with ThreadPoolExecutor(len(targets)) as pool:
        return list(pool.map(partial(_inspect, hdc, config), targets))


def _inspect(hdc: Hdc, config: Config, target: Target) -> Listed:
    phone = Device(hdc, target.serial)
    listed = partial(Listed, serial=target.serial, held_by=Lease(phone, config).holder())
    if not target.usable:
        return listed(state=target.state, usable=False, hint=target.hint)
    if_silent = FROZEN
    try:
        require_answer(phone)
        if_silent = _SERVICE_HANGS
        description = phone.describe()
    except HdcError as error:
        hint = if_silent if isinstance(error, HdcTimeout) else str(error).removeprefix(f"{target.serial}: ")
        return listed(state="Unresponsive", usable=False, hint=hint)
    guards = read_guards(description, config.lab)
    unfit = " ".join(
        f"{problem}." for guard, problem in guards.items() if problem and guard not in config.lab.waive_guards
    )
    old = too_old(description)
    return listed(state=target.state, usable=not old, hint=old or unfit, **asdict(description))
