"""Choosing phones by serial, model and API level, and waiting for a free one."""

from collections.abc import Callable, Collection

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_delay, wait_random

from hdc_wrappers import Description, Device, Hdc, HdcError, HdcTimeout
from hmbridge.config import Config
from hmbridge.errors import LabFault
from hmbridge.lab.leases import Lease

UNKNOWN_MODEL = "unknown model"
ANSWER_S = 3
FROZEN = "the phone is listed, but runs no command. Plug it in again, or restart it."


class StillBusy(LabFault):
    """Other runs hold the phones that would do."""


def hdc_for(config: Config, trace: Callable[[str], None] | None = None) -> Hdc:
    program = config.root / config.hdc.program if config.hdc.program else None
    return Hdc(config.hdc.host, config.hdc.port, program=program, trace=trace, start_server=config.hdc.start_server)


def require_answer(phone: Device) -> None:
    """hdc lists a frozen phone as connected. This finds out quickly, where any other call would wait far longer."""
    try:
        phone.shell("true", ANSWER_S)
    except HdcTimeout as error:  # whose own advice is to allow more time, and this limit is no setting
        raise HdcTimeout(f"{phone.serial}: {FROZEN}") from error


class Phones:
    """The phones that the settings allow this run to use."""

    def __init__(self, hdc: Hdc, config: Config, say: Callable[[str], None]) -> None:
        self._hdc = hdc
        self._config = config
        self._say = say
        self._descriptions: dict[str, Description] = {}

    def require(self, needed: int) -> None:
        """Wait until so many phones are free."""
        self._patiently(lambda: self._count_free(needed))

    def models(self) -> list[str]:
        return sorted({self._model(phone) for phone in self._matching()})

    def lease(self, *, model: str | None = None, avoid: Callable[[], Collection[str]] = tuple) -> Lease:
        """Take a free phone. `avoid` is asked afresh at each try, since other workers set phones aside meanwhile."""
        return self._patiently(lambda: self._take(model, avoid()))

    def _count_free(self, needed: int) -> None:
        lab = self._config.lab
        for serial in lab.devices if needed >= len(lab.devices) else ():
            self._hdc.device(serial)  # says what is wrong with one that is missing
        phones = self._matching()
        if lab.each_model:
            present = {self._model(phone).casefold() for phone in phones}
            if missing := [model for model in lab.models if model.casefold() not in present]:
                raise LabFault(f"No usable phone is of the model {', '.join(missing)}. See `hmbridge devices`.")
        if len(phones) < needed:
            raise LabFault(f"The run needs {needed} phones and {len(phones)} can be used. See `hmbridge devices`.")
        if sum(Lease(phone, self._config).holder() is None for phone in phones) < needed:
            raise self._busy(phones, needed)

    def _take(self, model: str | None, avoid: Collection[str]) -> Lease:
        phones = [
            phone
            for phone in self._matching()
            if phone.serial not in avoid and (model is None or self._model(phone) == model)
        ]
        if not phones:
            raise LabFault(f"No working {model or 'phone'} is left for this run. See `hmbridge devices`.")
        for phone in phones:
            if (lease := Lease(phone, self._config)).take():
                return lease
        raise self._busy(phones, 1)

    def _busy(self, phones: list[Device], needed: int) -> StillBusy:
        holders = ((phone.serial, Lease(phone, self._config).holder()) for phone in phones)
        held = "; ".join(f"{serial} is held by {holder}" for serial, holder in holders if holder)
        return StillBusy(f"{needed} free phone(s) needed, but {held}")

    def _patiently[T](self, attempt: Callable[[], T]) -> T:
        limit = self._config.lab.wait_s

        def announce(state: RetryCallState) -> None:
            if state.attempt_number == 1 and state.outcome:
                self._say(f"Waiting up to {limit:g} s: {state.outcome.exception()}")

        try:
            return Retrying(
                retry=retry_if_exception_type(StillBusy),
                stop=stop_after_delay(limit),
                wait=wait_random(0.1, 0.4),
                before_sleep=announce,
                reraise=True,
            )(attempt)
        except StillBusy as busy:
            raise StillBusy(f"After {limit:g} s, {busy}. Try later, or raise [lab] wait_s.") from None

    def _matching(self) -> list[Device]:
        lab = self._config.lab
        if len(lab.devices) == 1:
            phones = [self._hdc.device(lab.devices[0])]
        else:
            phones = [phone for phone in self._hdc.usable() if not lab.devices or phone.serial in lab.devices]
        if lab.models or lab.min_api or lab.each_model:
            phones = [phone for phone in phones if self._fits(phone)]
        if not phones:
            raise LabFault("No usable phone has the serial, model and API level asked for. See `hmbridge devices`.")
        return phones

    def _fits(self, phone: Device) -> bool:
        lab = self._config.lab
        try:
            api_level = self._describe(phone).api_level or 0
        except HdcError:
            return False  # one frozen phone must not keep the run from the others
        models = [model.casefold() for model in lab.models]
        return api_level >= lab.min_api and (not models or self._model(phone).casefold() in models)

    def _model(self, phone: Device) -> str:
        return self._describe(phone).model or UNKNOWN_MODEL

    def _describe(self, phone: Device) -> Description:
        if phone.serial not in self._descriptions:
            self._descriptions[phone.serial] = phone.describe()
        return self._descriptions[phone.serial]
