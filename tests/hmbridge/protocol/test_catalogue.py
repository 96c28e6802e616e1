from pathlib import Path

import pytest

from hmbridge.protocol import DIALECTS, RULES, manual, wrong_dialect
from tests.hmbridge.protocol.examples import EXAMPLES
from tests.hmbridge.protocol.script import Judged, chunk, paste, say, status, task, verdicts


@pytest.mark.parametrize("rule", EXAMPLES)
@pytest.mark.parametrize("keep", [True, False])
def test_the_failing_example_breaks_this_rule_alone(rule, keep):
    judged = Judged(EXAMPLES[rule][0], keep=keep)
    assert judged.verdicts == [f"{RULES[rule].severity} {rule}"]
    assert judged.all_ended


@pytest.mark.parametrize("rule", EXAMPLES)
@pytest.mark.parametrize("keep", [True, False])
def test_the_passing_example_breaks_none(rule, keep):
    judged = Judged(EXAMPLES[rule][1], keep=keep)
    assert judged.verdicts == []
    assert judged.all_ended


def test_only_these_rules_have_their_examples_elsewhere():
    assert RULES.keys() - EXAMPLES.keys() == {"line-cut", "wrong-dialect", "thrown-off"}


def test_line_cut():
    long = chunk("x" * 5_000).raw
    assert verdicts(paste([say(), task(), long[:4096], status("COMPLETED")])) == ["warning line-cut"]
    assert paste([say(), task(), long, status("COMPLETED")]) == []


def test_wrong_dialect_says_what_the_agent_answers_and_what_to_change():
    finding = wrong_dialect("ride", DIALECTS["MessageStream"])
    assert finding.fails
    assert "only `MessageStream`" in finding.message
    assert "Phones send `SendStreamingMessage`" in finding.message
    assert "none of the known dialects" in wrong_dialect("ride", None).message


def test_the_manual_is_in_step():
    page = Path(__file__).parents[3] / "docs" / "rules.md"
    assert page.read_text("utf-8") == manual.markdown(), "Run: hmbridge rules --markdown > docs/rules.md"


def test_the_diagram_shows_the_table():
    arrows = [line.strip() for line in manual.state_diagram().splitlines() if "-->" in line]
    assert "suspended --> CANCELED: a cancel" in arrows
    assert "active --> terminal: the agent's work" in arrows
    assert not [arrow for arrow in arrows if arrow.startswith("terminal") or "SUBMITTED" in arrow]
