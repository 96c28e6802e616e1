"""Agent cards, parsed as the phone parses them.

The phone drops what it dislikes and only logs it. This follows `AgentCard::FromJson` in OpenHarmony's ability runtime
and notes each loss as a fault, so the agents that we test and the mistakes that lint reports come from the same rules.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from hmbridge.app.documents import BadJson, Document, Where, parse_phone_json
from hmbridge.files import MAX_SETTINGS_CHARS
from hmbridge.text import excerpt

Json = dict[str, Any]

# Limits are in UTF-8 bytes.
CARD_TEXTS = {"agentId": 64, "name": 64, "description": 512, "version": 32, "iconUrl": 512, "category": 64}
SKILL_TEXTS = {"id": 64, "name": 128, "description": 512}
SKILL_LISTS = {"examples": 256, "inputModes": 32, "outputModes": 32}
PROVIDER_TEXTS = {"organization": 128, "url": 512}
MODE_LISTS = ("defaultInputModes", "defaultOutputModes")
CAPABILITIES = ("streaming", "pushNotifications", "stateTransitionHistory", "extendedAgentCard")
CARD_TYPES = ("APP", "ATOMIC_SERVICE", "LOW_CODE")
MAX_SKILLS = 100
MAX_TAGS = 100
MAX_FAULTS = 1000  # for one profile; past that, more would tell its author nothing

# The build puts a number of eight or nine digits in place of the name, so a reference fits every limit.
_REFERENCE = re.compile(r"\$(string|media):\w+", re.ASCII)
_NUMBER = "(0|[1-9][0-9]*)"
_PRERELEASE = f"({_NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_SEMVER = re.compile(
    rf"{_NUMBER}(\.{_NUMBER}){{2}}(-{_PRERELEASE}(\.{_PRERELEASE})*)?(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?"
)


@dataclass(frozen=True)
class Fault:
    rule: str  # an id in hmbridge.app.lint_rules
    message: str
    where: Where = ()
    agent: str = ""
    line: int | None = None  # for text that did not parse, where `where` cannot say


@dataclass
class Profile:
    """One file of cards."""

    document: Document | None = None
    cards: list[tuple[Where, Json]] = field(default_factory=list)  # those that the phone keeps
    faults: list[Fault] = field(default_factory=list)
    aborts: bool = False  # the phone then registers no card of the whole app

    @property
    def hopeless(self) -> bool:
        return len(self.faults) >= MAX_FAULTS

    def note(self, fault: Fault) -> None:
        if not self.hopeless:
            self.faults.append(fault)


def parse_profile(data: bytes) -> Profile:
    try:
        document = _parse_bytes(data)
    except BadJson as error:
        return Profile(faults=[Fault("profile-unreadable", f"The file does not parse: {error}.", line=error.line)])
    profile = Profile(document)
    match document.value:
        case {"agentCards": [_, *_] as cards}:
            for index, raw in enumerate(cards):
                if card := _read_card(raw, ("agentCards", index), profile):
                    profile.cards.append((("agentCards", index), card))
                elif profile.hopeless:
                    break
        case {"agentCards": _}:
            profile.note(Fault("no-agent-cards", "agentCards is empty or not a list.", ("agentCards",)))
        case other:
            profile.aborts = True
            profile.note(Fault("no-agent-cards", "There is no agentCards, which loses the app's other cards too."))
            if _agent_id(other):  # a card without its list: say now what else is wrong with it
                _read_card(other, (), profile)
    return profile


def _parse_bytes(data: bytes) -> Document:
    if len(data) > MAX_SETTINGS_CHARS:
        raise BadJson(f"it is over hmbridge's limit of {MAX_SETTINGS_CHARS:,} bytes")
    with suppress(UnicodeError):
        if b"\0" not in data:  # UTF-16 without a byte order mark would pass for UTF-8
            return parse_phone_json(data.decode("utf-8-sig"))
    raise BadJson("it is not UTF-8, the one encoding that the phone reads (it may be UTF-16 or GBK)")


def _agent_id(raw: object) -> str:
    return excerpt(raw["agentId"]) if isinstance(raw, dict) and isinstance(raw.get("agentId"), str) else ""


@dataclass
class _Reader:
    """Reads the fields of one object. `rule` says what is lost when a required one is wrong."""

    raw: Any
    where: Where
    profile: Profile
    rule: str
    agent: str
    sound: bool = True

    def inside(self, rule: str, raw: object, *steps: str | int) -> _Reader:
        return replace(self, raw=raw, where=self.where + steps, rule=rule, sound=True)

    def note(self, rule: str, problem: str, *steps: str | int) -> None:
        where = self.where + steps
        in_card = where[2:] if where[0] == "agentCards" else where
        name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in in_card or where)
        self.profile.note(Fault(rule, f"{name.lstrip('.')} {problem}.", where, self.agent))

    def fail(self, problem: str, *steps: str | int) -> None:
        self.sound = False
        self.note(self.rule, problem, *steps)

    def is_object(self) -> bool:
        if not isinstance(self.raw, dict):
            self.fail("is not an object")
        return self.sound

    def required_texts(self, limits: dict[str, int]) -> Json:
        for key, limit in limits.items():
            if problem := _text_problem(self.raw[key], limit) if key in self.raw else self._missing(key):
                self.fail(problem, key)
        return {key: self.raw.get(key) for key in limits}

    def required_list(self, key: str, limit: int) -> list[str]:
        if not isinstance(self.raw.get(key), list):
            self.fail("is not a list" if key in self.raw else self._missing(key), key)
            return []
        if not (kept := self.optional_list(key, limit)):
            self.fail("has no valid item", key)
        return kept

    def optional_text(self, key: str, limit: int) -> str:
        text: str = self.raw.get(key, "")
        if text != "" and (problem := _text_problem(text, limit)):
            self.note("value-ignored", problem, key)
            return ""
        return text

    def optional_list(self, key: str, limit: int) -> list[str]:
        items = self.raw.get(key, [])
        if not isinstance(items, list):
            self.note("value-ignored", "is not a list", key)
            return []
        kept = []
        for index, item in enumerate(items):
            if problem := _text_problem(item, limit):
                self.note("value-ignored", problem, key, index)
            else:
                kept.append(item)
        return kept

    def optional_object(self, key: str) -> _Reader | None:
        inner = self.inside("value-ignored", self.raw.get(key), key)
        return inner if key in self.raw and inner.is_object() else None

    def flag(self, key: str) -> bool:
        if not isinstance(self.raw.get(key, False), bool):
            self.note("value-ignored", "is not true or false", key)
        return self.raw.get(key) is True

    def extension(self, limit: int) -> str:
        text = self.optional_text("extension", limit)
        try:
            return text and parse_phone_json(text).text
        except BadJson:
            self.note("value-ignored", "is a string that does not hold JSON", "extension")
            return ""

    def _missing(self, key: str) -> str:
        near = [name for name in self.raw if name.strip().replace("_", "").lower() == key.lower()]
        return f'is missing (it is spelled "{excerpt(near[0])}" here)' if near else "is missing"


def _text_problem(value: object, limit: int) -> str:
    if not isinstance(value, str):
        return "is not a string"
    size = len(value.encode())
    if size > limit and not _REFERENCE.fullmatch(value):
        hint = "" if value.isascii() else " (a Chinese character takes 3)"
        return f"is {size} bytes long, over the limit of {limit}{hint}"
    return "" if size else "is empty"


def _read_card(raw: object, where: Where, profile: Profile) -> Json | None:
    reader = _Reader(raw, where, profile, "card-dropped", _agent_id(raw))
    if not reader.is_object():
        return None
    card = reader.required_texts(CARD_TEXTS)
    card |= {key: reader.required_list(key, 32) for key in MODE_LISTS}
    card |= {
        "type": _card_type(reader),
        "skills": _skills(reader),
        "documentationUrl": reader.optional_text("documentationUrl", 512),
        "extension": reader.extension(5120),
        "appInfo": _app_info(reader.optional_object("appInfo") or reader.inside("value-ignored", {}, "appInfo")),
    }
    if inner := reader.optional_object("provider"):
        provider = inner.required_texts(PROVIDER_TEXTS)
        card |= {"provider": provider} if inner.sound else {}
    if inner := reader.optional_object("capabilities"):
        card["capabilities"] = {key: inner.flag(key) for key in CAPABILITIES} | {"extension": inner.extension(1024)}
    if not _text_problem(card["version"], CARD_TEXTS["version"]) and not _SEMVER.fullmatch(card["version"]):
        reader.note("version-not-semver", f'is "{excerpt(card["version"])}"', "version")
    return card if reader.sound else None


def _card_type(reader: _Reader) -> int:
    given = reader.raw.get("type", 0)
    number = CARD_TYPES.index(given) if given in CARD_TYPES else given
    if type(number) is not int or number not in range(len(CARD_TYPES)):
        reader.fail("is none of 0, 1, APP and ATOMIC_SERVICE", "type")
        return 0
    if CARD_TYPES[number] == "LOW_CODE":
        reader.fail("is LOW_CODE, which is for system apps only", "type")
    return number


def _app_info(reader: _Reader) -> Json:
    """Without the bundle, module and ability names, which the phone overwrites."""
    return {
        "deviceTypes": reader.optional_list("deviceTypes", 32),
        "minAppVersion": reader.optional_text("minAppVersion", 32),
    }


def _skills(reader: _Reader) -> list[Json]:
    listed = reader.raw.get("skills")
    by_id: dict[str, Json] = {}
    for index, raw in enumerate(listed if isinstance(listed, list) else []):
        if skill := _skill(reader.inside("skill-dropped", raw, "skills", index)):
            if skill["id"] in by_id:
                reader.note("duplicate-skill", f'"{excerpt(skill["id"])}" is used twice', "skills", index, "id")
            by_id[skill["id"]] = skill
    if not by_id:
        reader.fail("lists no valid skill", "skills")
    if len(by_id) > MAX_SKILLS:
        reader.note("too-many-skills", f"has {len(by_id)} items, over the limit of {MAX_SKILLS}", "skills")
    return [by_id[key] for key in sorted(by_id)]


def _skill(reader: _Reader) -> Json | None:
    if not reader.is_object():
        return None
    skill = reader.required_texts(SKILL_TEXTS) | {"tags": reader.required_list("tags", 32)}
    if len(skill["tags"]) > MAX_TAGS:
        reader.fail(f"has over {MAX_TAGS} items", "tags")
    skill |= {key: reader.optional_list(key, limit) for key, limit in SKILL_LISTS.items()}
    skill["extension"] = reader.extension(1024)
    return skill if reader.sound else None
