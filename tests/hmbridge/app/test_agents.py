import pytest

from hmbridge.app.agents import find_agents
from tests.agents.builders import ABSENT, BUNDLE, card, extension, manifest, module, profile, skill


def ids(*modules):
    return [agent.id for agent in find_agents(modules)]


def test_describes_an_agent_as_the_phone_stores_it():
    written = card(
        capabilities={"streaming": True},
        skills=[skill(id="b", examples=["two", "one"]), skill(id="a", examples=["one"])],
        appInfo={"bundleName": "org.example.other", "deviceTypes": ["tv", "tablet"]},
    )
    ui = manifest({"name": "Card", "type": "agentUI"}, name="cards")
    (agent,) = find_agents(
        [module(cards=profile(written)), module(ui), module(ui | {"name": "x"}, "org.example.other")]
    )
    assert (agent.id, agent.bundle, agent.module, agent.ability) == ("parcel-agent", BUNDLE, "entry", "Agent")
    assert (agent.streaming, agent.examples, agent.ui_abilities) == (True, ["one", "two"], {("cards", "Card")})
    assert agent.card["appInfo"] == {
        "bundleName": BUNDLE,
        "moduleName": "entry",
        "abilityName": "Agent",
        "deviceTypes": ["tablet"],
        "minAppVersion": "",
    }


def test_the_modules_device_types_replace_an_empty_choice():
    (agent,) = find_agents([module(cards=profile(card(appInfo={"deviceTypes": ["tv"]})))])
    assert (agent.card["appInfo"]["deviceTypes"], agent.streaming) == (["phone", "tablet"], False)


@pytest.mark.parametrize(
    "wrong",
    [
        extension(type="Agent"),
        extension("absent"),
        extension(metadata=ABSENT),
        extension(metadata=[{"name": "ohos.agent.agent_config", "resource": "$profile:cards"}]),
        extension(metadata=[{"name": "ohos.extension.agent", "resource": "cards"}]),
        "Agent",
    ],
)
def test_finds_nothing_that_the_phone_would_not(wrong):
    assert ids(module(manifest(wrong))) == []


def test_reads_every_metadata_entry_and_skips_what_is_bad():
    metadata = [extension(name)["metadata"][0] for name in "abc"]
    profiles = {"a": profile(card(agentId="a"), card(name="")), "b": b"{", "c": profile(card(agentId="c"))}
    assert ids(module(manifest(extension(metadata=metadata)), **profiles)) == ["a", "c"]


def test_the_last_card_of_an_id_wins():
    (agent,) = find_agents([module(manifest(extension(name="First"), extension(name="Last")))])
    assert agent.ability == "Last"


def test_a_profile_without_agent_cards_loses_its_whole_bundle_and_no_other():
    spoiled = module(manifest(name="feature"), cards=b"{}")
    assert ids(module(), spoiled, module(bundle="org.example.other", cards=profile(card(agentId="b")))) == ["b"]


def test_stops_at_a_thousand_cards():
    assert len(ids(module(cards=profile(*(card(agentId=str(number)) for number in range(1001)))))) == 1000
