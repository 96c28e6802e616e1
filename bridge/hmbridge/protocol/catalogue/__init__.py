"""Every rule, by topic. `hmbridge rules`, docs/rules.md and the messages of findings are made from it."""

from hmbridge.protocol.catalogue import answers, content, frames, lifecycle
from hmbridge.protocol.catalogue.rule import Rule

TOPICS: dict[str, list[Rule]] = {
    "Frames": frames.RULES,
    "Streams and tasks": lifecycle.RULES,
    "Artifacts, parts and cards": content.RULES,
    "Requests and connections": answers.RULES,
}
RULES: dict[str, Rule] = {rule.id: rule for rules in TOPICS.values() for rule in rules}

__all__ = ["RULES", "TOPICS", "Rule"]
