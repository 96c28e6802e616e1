from click.testing import CliRunner

from hmbridge.app.lint_rules import LINT_RULES
from hmbridge.protocol import RULES, manual
from hmbridge_cli.main import main


def rules(*arguments):
    return CliRunner().invoke(main, ["rules", *arguments], catch_exceptions=False)


def test_lists_every_rule_once():
    listed = [line.split()[1] for line in rules().output.splitlines() if line.startswith("  ")]
    assert listed == [*RULES, *LINT_RULES]
    assert len(set(listed)) == len(listed)


def test_explains_one():
    rule, output = RULES["wrong-id"], rules("Wrong-ID").output
    assert all(text in output for text in (rule.severity, rule.symptom, rule.fix, rule.source))


def test_names_the_nearest_rule():
    result = rules("silense")
    assert result.exit_code == 2
    assert 'Did you mean "silence"?' in result.output


def test_markdown():
    assert rules("--markdown").output == manual.markdown()
