"""How the lab tells its caller what is going on."""

import logging

from hdc_wrappers import Description
from hmbridge.protocol import Finding

_log = logging.getLogger("hmbridge")


class Observer:
    """Logs everything. The plugin and the commands override it to print and to keep."""

    def say(self, text: str) -> None:
        """Progress, or something that the user must do now."""
        _log.info(text)

    def note(self, text: str, serial: str) -> None:
        """Something that a reader of the results should know."""
        self.say(f"{serial}: {text}")

    def describe(self, serial: str, description: Description) -> None:
        """The phone's facts and present condition."""
        _log.debug("%s: %s", serial, description)

    def late(self, finding: Finding) -> None:
        """A finding about a test that is already over."""
        _log.warning("%s", finding)
