import json
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmbridge.errors import HarnessLimit, UsageError
from hmbridge.protocol import Event, Kind
from hmbridge.relay.launchers import parse_announcement, scrub
from hmbridge.relay.link import Hello, Link, LinkLost, Pong, Refusal, decode


def message(kind, seq, payload=""):
    return json.dumps({"kind": kind, "seq": seq, "phone_ns": 5, "agent": "a"}) + "\n" + payload


def test_the_payload_passes_untouched():
    event = decode(message("frame", 8, '{"a":\n"\x00✈"}\n'), 7)
    assert (event.kind, event.raw, event.phone_ns) == (Kind.FRAME, '{"a":\n"\x00✈"}\n', 5)


@pytest.mark.parametrize(("kind", "seq"), [("frame", 9), ("frame", 7), ("pong", 8)])
def test_a_missing_number_is_a_lost_link_even_at_the_tail(kind, seq):
    with pytest.raises(LinkLost, match="lost events after number 7"):
        decode(message(kind, seq), 7)


anything = st.recursive(st.none() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3)
headers = st.fixed_dictionaries(
    {"kind": st.sampled_from([*Kind, "pong", "hello", "error"]) | anything, "seq": st.integers(0, 1) | anything},
    optional={"phone_ns": st.integers() | anything, "agent": anything},
)


@given(st.text() | st.builds(lambda head, rest: f"{json.dumps(head)}\n{rest}", headers, st.text()))
def test_any_message_is_read_or_loses_the_link(text):
    try:
        outcome = decode(text, 0)
    except LinkLost as lost:
        outcome = lost
    assert isinstance(outcome, Event | Hello | Pong | Refusal | LinkLost)


def test_a_mute_peer_ends_in_a_lost_link_that_shows_no_token():
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(LinkLost) as lost:
        Link("127.0.0.1", mute.getsockname()[1], "sesame", timeout=0.1)
    assert "sesame" not in str(lost.value)


ANNOUNCED = "HMBRIDGE_RELAY link=1 mode=hosted pid=12 port=4000 token=c0ffee"


def test_an_announcement_is_read_and_its_token_never_shown():
    announced = parse_announcement(f"some prefix {ANNOUNCED}\r", "S")
    assert (announced.pid, announced.port, announced.token) == (12, 4000, "c0ffee")
    assert "c0ffee" not in repr(announced) + scrub(f"a\n{ANNOUNCED}\nb")


def test_another_link_version_and_a_failed_start_are_named():
    with pytest.raises(UsageError, match=r"link version 2.*hmbridge init"):
        parse_announcement("HMBRIDGE_RELAY link=2 anything", "S")
    with pytest.raises(HarnessLimit, match="could not start: no permission"):
        parse_announcement("HMBRIDGE_RELAY error=no permission", "S")
