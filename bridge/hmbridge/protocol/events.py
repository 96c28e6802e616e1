"""What happens on a connection to an agent. The link, recordings and rules all speak in these."""

from enum import StrEnum

import msgspec


class Kind(StrEnum):
    # Numbered and timed by the relay.
    CREATED = "created"  # just before the agent's constructor ran
    CONNECTED = "connected"
    DISCONNECTED = "disconnected"
    REQUEST = "request"  # raw: the string handed to onData
    FRAME = "frame"  # raw: the string given to sendData
    AUTH_REQUEST = "auth-request"  # raw is a secret, and is never recorded
    AUTH_REPLY = "auth-reply"  # likewise
    CRASH = "crash"  # raw: the error and its stack
    REFUSED = "refused"  # sendData threw; raw: "too-large BYTES" or "disconnected BYTES"
    OVERFLOW = "overflow"  # the agent outran the relay's queue; raw: how many frames were dropped
    LIMIT = "limit"  # raw: what the agent needed and this mode or phone cannot give
    # Added by the host, so that a recording gets the verdict that the live run got.
    TIMEOUT = "timeout"  # seq: that of the request given up on; raw: the seconds waited
    BLOCKED = "blocked"  # the agent holds its thread; raw: the seconds waited
    FINDING = "finding"  # one that the frames do not show; raw: the rule, a space and the message


class Event(msgspec.Struct, omit_defaults=True, gc=False):
    kind: Kind
    agent: str = ""
    raw: str = ""
    seq: int = 0
    phone_ns: int | None = None
    host_ns: int | None = None
    watched: bool = False  # on Xiaoyi's own connection, not ours
