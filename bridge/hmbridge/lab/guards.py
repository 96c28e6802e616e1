"""Conditions under which a phone's timings would mislead: heat, a low battery, power saving, a locked screen."""

import time
from collections.abc import Callable

from hdc_wrappers import Description, Device
from hmbridge.config import Guard, Lab
from hmbridge.errors import LabFault
from hmbridge.lab.observer import Observer
from hmbridge.waiting import poll

AGENT_API_LEVEL = 24
# Asking costs a round trip and wakes system services, and none of these changes within seconds.
CHECK_EVERY_S = 5


def too_old(description: Description) -> str:
    """Why this phone can run no agent. Empty if it can, or does not say."""
    if description.api_level is None or description.api_level >= AGENT_API_LEVEL:
        return ""
    return f"it has API {description.api_level}, and agents need {AGENT_API_LEVEL}. Update its system."


def read_guards(phone: Description, lab: Lab) -> dict[Guard, str | None]:
    """For each guard, what is wrong: "" if nothing, None if the phone does not say."""

    def problem(reading: float | None, bad: Callable[[float], object], text: str) -> str | None:
        return None if reading is None else text if bad(reading) else ""

    heat, charge = phone.temperature_c, phone.battery_percent
    return {
        "heat": problem(heat, lambda c: c > lab.max_temperature_c, f"it is at {heat} °C. Let it cool"),
        "battery": problem(charge, lambda p: p < lab.min_battery_percent, f"its battery is at {charge}%. Charge it"),
        "power-saving": problem(phone.power_saving, bool, "power saving is on. Turn it off"),
        "locked": problem(phone.locked, bool, "its screen is locked. Unlock it"),
    }


class Guards:
    def __init__(self, phone: Device, lab: Lab, observer: Observer, keep_awake: Callable[[], object] = bool) -> None:
        self._phone = phone
        self._keep_awake = keep_awake
        self._lab = lab
        self._observer = observer
        self._passed_at: float | None = None
        self._waited_in_vain = False
        self._noted: set[Guard] = set()

    def check(self) -> bool:
        """Return once the phone is fit to measure on, and tell whether that took a wait."""
        if self._passed_at is not None and time.monotonic() - self._passed_at < CHECK_EVERY_S:
            return False
        problems = first = self._problems()
        if problems and not self._waited_in_vain:
            self._observer.say(f"{self._phone.serial}: {problems}. Waiting up to {self._lab.cool_down_s:g} s")
            self._keep_awake()
            problems = poll(self._problems, self._lab.cool_down_s, until=lambda left: not left, longest_pause=5)
        self._waited_in_vain = bool(problems)
        if problems:
            raise LabFault(f"{self._phone.serial}: not fit to measure on: {problems}, or waive that in [lab].")
        if first:
            self._keep_awake()  # the phone has one slot for such a time-out, which a lock screen may have used since
            self._observer.note(f"Measuring paused until this cleared: {first}.", self._phone.serial)
        self._passed_at = time.monotonic()
        return bool(first)

    def _problems(self) -> str:
        description = self._phone.describe()
        self._observer.describe(self._phone.serial, description)
        problems = []
        for guard, problem in read_guards(description, self._lab).items():
            if guard in self._lab.waive_guards:
                self._note_once(guard, f"The {guard} guard is waived, so timings may have been taken in spite of it.")
            elif problem is None:
                self._note_once(guard, f"The {guard} guard could not be checked: this phone does not report it.")
            elif problem:
                problems.append(problem)
        return "; ".join(problems)

    def _note_once(self, guard: Guard, text: str) -> None:
        if guard not in self._noted:
            self._noted.add(guard)
            self._observer.note(text, self._phone.serial)
