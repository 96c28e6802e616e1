"""A phone's facts and conditions, fetched in one round trip."""

import re
from dataclasses import dataclass

from hdc_wrappers.errors import CommandFailed
from hdc_wrappers.shell import SEPARATOR
lazy from hdc_wrappers.device import Device

QUERIES = (
    "param get const.product.model",
    "param get const.product.software.version",
    "param get const.ohos.apiversion",
    "hidumper -s BatteryService -a -i",
    "hidumper -s ScreenlockService -a -all",
    # No tool reads the mode. The service refuses any below 600 before it acts, and the tool then names the present one.
    "power-shell setmode 0",
)
_SAVING_MODES = (601, 603, 650)  # ordinary, extreme and custom power saving; 600 is normal and 602 is performance


@dataclass(frozen=True)
class Description:
    """None means that the phone did not report it."""

    model: str | None
    os_build: str | None
    api_level: int | None
    battery_percent: int | None
    temperature_c: float | None  # the battery's
    power_saving: bool | None
    locked: bool | None


def describe(device: Device) -> Description:
    return parse_description(device.shell(f"; echo {SEPARATOR}; ".join(QUERIES)).text)


def parse_description(answer: str) -> Description:
    sections = answer.split(f"{SEPARATOR}\n") + [""] * len(QUERIES)
    model, build, api, battery, lock, power = sections[: len(QUERIES)]
    tenths = _number("^ *temperature: *", battery)
    mode = _number("current mode is: ", power)
    locks = re.findall(r"screenLocked\W+(true|false)", lock)  # one per account; only the one in front can be open
    return Description(
        model=_parameter(model),
        os_build=_parameter(build),
        api_level=_number(r"\A\s*", api),
        battery_percent=_number("^ *capacity: *", battery),
        temperature_c=None if tenths is None else tenths / 10,
        power_saving=None if mode is None else mode in _SAVING_MODES,
        locked="false" not in locks if locks else None,
    )


def now(device: Device) -> float:
    said = device.shell("date +%s.%N").text
    if seconds := re.match(r"\d{1,12}(\.\d+)?", said):
        return float(seconds[0])
    raise CommandFailed(f"{device.serial}: `date` gave no time, but {said[:200]!r}.")


def _parameter(said: str) -> str | None:
    failed = "errNum is:" in said or "inaccessible or not found" in said
    return None if failed else said.strip() or None


def _number(lead: str, section: str) -> int | None:
    found = re.search(rf"{lead}(-?\d{{1,9}})\b", section, re.MULTILINE)
    return int(found[1]) if found else None
