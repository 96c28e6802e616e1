import pytest

SETUP = "HmbridgeSetup.ets", "Promise<void> {"


def test_the_lifecycle_is_the_platforms(make_phone):
    phone = make_phone("hosted").launch()
    host = phone.attach()
    assert host.hello["abilities"] == [{"module": "entry", "ability": "Probe"}]
    for op, payload in [("send", "settle 1"), ("send", "settle 2"), ("disconnect", ""), ("connect", "")]:
        host.send(op, payload)
    kinds = ["created", "connected", "request", "request", "disconnected", "created", "connected"]
    assert [event.kind for event in host.settle()] == kinds
    birth = ["create a a", "settled", "connect"]
    life = ["settle 1", "settled", "settle 2", "settled", "disconnect true", "destroy"]
    assert phone.noted(12) == [*birth, *life, *birth]


def test_a_host_that_leaves_disconnects_its_agents(make_phone):
    phone = make_phone("hosted").launch()
    first = phone.attach()
    first.ask("hello")
    first.websocket.close()
    assert phone.noted(5)[3:] == ["disconnect true", "destroy"]
    assert phone.attach().settle() == []


@pytest.mark.parametrize("word", ["throw", "throw-later"])
def test_a_crash_has_its_stack_and_the_next_request_a_new_agent(make_phone, word):
    phone = make_phone("hosted").launch()
    host = phone.attach()
    host.ask("tick")
    host.send("send", word)
    crash = host.next("crash")
    assert crash.agent == "a"
    assert crash.raw.startswith("Error: planted\n    at ")
    assert "entry/src/main/ets/Probe.ets:" in crash.raw.splitlines()[1]
    host.send("send", "again")
    kinds = ["disconnected", "created", "connected", "request", "frame"]
    assert [event.kind for event in host.until("frame")] == kinds
    assert phone.noted(6) == ["create a a", "settled", "connect"] * 2


def test_a_late_crash_among_several_agents_names_none(make_phone):
    host = make_phone("hosted").launch().attach()
    host.ask("hello", "b")
    host.send("disconnect", agent="b")  # its timers could still be running
    host.send("send", "throw-later")
    assert host.next("crash").agent == ""
    assert [(event.kind, event.agent) for event in host.settle()] == [("disconnected", "a")]


def test_a_crash_in_on_create_is_not_followed_by_a_request(make_phone):
    host = make_phone("hosted", ("Probe.ets", "noteSettled('settled');\n  }", "null.x;\n  }")).launch().attach()
    host.send("send", "hello")
    assert [event.kind for event in host.settle()] == ["created", "crash"]


def test_an_ability_of_another_module_is_refused(make_phone):
    host = make_phone("hosted").launch().attach()
    host.send("connect", agent="other")
    assert host.receive().code == 1


def test_setup_is_awaited(make_phone):
    slow = "await new Promise((done) => setTimeout(done, 30)); console.info('set up');"
    phone = make_phone("hosted", (*SETUP, SETUP[1] + slow)).launch()
    assert phone.line(".*")[0] == "set up"


def test_a_failed_setup_is_reported(make_phone):
    host = make_phone("hosted", (*SETUP, SETUP[1] + "throw new Error('no login');")).launch().attach()
    host.send("send", "hello")
    error = host.receive()
    assert error.code == 4
    assert "no login" in error.raw


def test_a_limit_met_while_loading_waits_for_the_host(make_phone):
    edit = ("Probe.ets", "function note(", "try { geoLocationManager.locate(() => {}) } catch {}\nfunction note(")
    limit = make_phone("hosted", edit).launch().attach().receive()
    assert limit.kind == "limit"
    assert "geoLocationManager.locate has no stand-in" in limit.raw
