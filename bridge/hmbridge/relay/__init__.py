"""The relay: its ArkTS sources, and how the host starts it and talks to it."""

from pathlib import Path
from typing import Literal

Mode = Literal["hosted", "extension", "system"]

LINK_VERSION = 1
# Starts the relay's announcement. As a string constant it survives compilation, so it also betrays a packaged relay.
MARKER = "HMBRIDGE_RELAY"
LOG_TAG = "hmbridge"
RUNNER = "HmbridgeRunner"
SYSTEM_BUNDLE = "org.hmbridge.relay"
SYSTEM_ABILITY = "RelayAbility"

ARKTS = Path(__file__).parent / "arkts"
SYSTEM_APP = Path(__file__).parent / "system_app"
