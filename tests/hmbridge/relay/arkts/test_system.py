import pytest

from tests.hmbridge.relay.arkts.probe import BUNDLE


def test_a_sixth_agent_takes_the_place_of_the_idlest(make_phone):
    host = make_phone("system").launch().attach()
    for agent in "abcdea":
        host.ask("hello", agent)
    host.send("send", "sixth", "other")
    events = [(event.kind, event.agent, event.raw) for event in host.until("frame")]
    assert events[:2] == [("disconnected", "b", "host"), ("connected", "other", "")]
    assert host.ask("back", "b") == "back"


def test_the_platform_enforces_the_quota(make_phone):
    host = make_phone("system", ("System.ets", "QUOTA = 5", "QUOTA = 6")).launch().attach()
    for agent in [*"abcde", "other"]:
        host.send("connect", agent=agent)
    assert host.settle()[5].code == 35600003


@pytest.mark.parametrize(
    ("code", "options", "declared"),
    [
        (202, {"retail": True}, {}),
        (201, {"edit": ("module.json", "CONNECT_AGENT", "NOTHING")}, {}),
        (16000004, {"edit": ("module.json", '"exported"', '"hidden"')}, {}),
        (35600001, {}, {"id": "unknown"}),
        (16000002, {}, {"ability": "Another"}),
    ],
)
def test_a_connect_error_keeps_its_code(make_phone, code, options, declared):
    host = make_phone("system", **options).launch().attach()
    host.declare("a", **declared)
    host.send("send", "hello")
    error = host.receive()
    assert (error.code, error.agent) == (code, "a")


@pytest.mark.parametrize("word", ["throw", "throw-later"])
def test_a_crash_disconnects_all_agents_of_that_app(make_phone, word):
    phone = make_phone("system").launch()
    host = phone.attach()
    host.ask("tick", "b")
    host.send("send", word)
    gone = [host.next("disconnected") for _ in range(2)]
    assert {(event.agent, event.raw) for event in gone} == {("a", "agent"), ("b", "agent")}
    bundle, report = phone.crashes.get(timeout=10)
    assert (bundle, report.splitlines()[0]) == (BUNDLE, "Error: planted")
    assert host.ask("again") == "again"
