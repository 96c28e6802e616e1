"""What is wrong with a part, or with one of Huawei's directives in its `data`."""

import re
from collections.abc import Iterator
from typing import Any

from hmbridge.protocol.frames import Fault
from hmbridge.protocol.jsontext import string_at
from hmbridge.protocol.parts import Card, Part
from hmbridge.protocol.turns import AgentProfile
from hmbridge.text import excerpt

DIRECTIVES: dict[str, tuple[type, str]] = {
    "thinking": (str, "a string"),
    "ttsText": (str, "a string"),
    "tts": (dict, "an object"),
    "suggestions": (list, "an array"),
    "suggestionCandidates": (list, "an array"),
    "openingTexts": (dict, "an object"),
    "uiSession": (dict, "an object"),
    "uiExtensionCard": (object, ""),  # has rules of its own
    "jump": (dict, "an object"),
}
is_base64 = re.compile(r"[A-Za-z0-9+/_-]*={0,2}").fullmatch


def part_faults(part: Part, profile: AgentProfile, *, in_artifact: bool) -> Iterator[Fault]:
    contents = [key for key in ("text", "data", "url", "raw") if getattr(part, key) is not None]
    if not contents:
        yield "empty-part", ""
    elif len(contents) > 1:
        yield "mixed-part", f"One part has `{'` and `'.join(contents)}`."
    if part.raw is not None and not is_base64(part.raw):
        yield "file-not-base64", ""
    if isinstance(part.data, list):
        yield "data-is-array", ""
    elif isinstance(part.data, dict):
        for problem in _directive_problems(part.data, in_artifact):
            yield "directive-malformed", problem
        if "uiExtensionCard" in part.data:
            yield from _card_faults(part.data["uiExtensionCard"], profile)


def _directive_problems(data: dict[str, Any], in_artifact: bool) -> Iterator[str]:
    keys = [key for key in DIRECTIVES if key in data]
    if len(keys) > 1:
        yield f"One `data` holds `{'` and `'.join(keys)}`; each needs a part of its own."
    for key in keys:
        kind, name = DIRECTIVES[key]
        if not isinstance(data[key], kind):
            yield f"`{key}` must be {name}."
        elif key == "suggestionCandidates" and not all(string_at(chip, "text") for chip in data[key]):
            yield "Each of `suggestionCandidates` needs a `text`."
        elif key == "openingTexts" and not string_at(data[key], "openingText"):
            yield "`openingTexts` needs an `openingText`."
        elif key == "jump" and in_artifact:
            yield "`jump` works only in a status message."


def _card_faults(fields: Any, profile: AgentProfile) -> Iterator[Fault]:
    if not isinstance(fields, dict):
        yield "card-malformed", "`uiExtensionCard` is not an object."
        return
    card = Card.read(fields)
    problems = [f"no `{key}`" for key in ("cardId", "bundleName") if not string_at(fields, key)]
    if not isinstance(fields.get("payload", ""), str):
        problems.append("a `payload` that is not a string")
    if problems:
        yield "card-malformed", f"The card has {' and '.join(problems)}."
    elif profile.bundle and card.bundle != profile.bundle:
        yield "card-ability", f'The card names the bundle "{excerpt(card.bundle)}", but the app is "{profile.bundle}".'
    elif profile.ui_abilities is not None and not any(
        card.module in ("", module) and card.ability in ("", ability) for module, ability in profile.ui_abilities
    ):
        named = excerpt("/".join(filter(None, (card.module, card.ability))))
        real = ", ".join(sorted(map("/".join, profile.ui_abilities))) or "none"
        yield "card-ability", f'The card names "{named}". The app\'s agentUI abilities: {real}.'
