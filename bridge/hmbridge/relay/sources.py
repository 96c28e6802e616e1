"""Which of the files in `ARKTS` each mode needs. They are copied whole, side by side, into a folder named hmbridge."""

from hmbridge.relay import Mode

_CORE = ("Link.ets", "WebSocket.ets", "Listener.ets", "Outbox.ets", "Relay.ets")
_IN_THE_APP = (*_CORE, "HostProxy.ets", "Crashes.ets")

MODE_FILES: dict[Mode, tuple[str, ...]] = {
    "hosted": (*_IN_THE_APP, "Hosted.ets"),
    "extension": (*_IN_THE_APP, "Shared.ts", "Extension.ets", "Tap.ets"),
    "system": (*_CORE, "System.ets"),
}
