from difflib import get_close_matches

import click

from hmbridge.app.lint_rules import LINT_RULES
from hmbridge.errors import UsageError
from hmbridge.protocol import manual
from hmbridge.protocol.catalogue import RULES, TOPICS

_RULES = RULES | LINT_RULES
_TOPICS = TOPICS | {"Projects, packages and cards (hmbridge lint)": list(LINT_RULES.values())}


@click.command()
@click.argument("rule_id", metavar="[ID]", required=False)
@click.option("--markdown", is_flag=True, help="Print the whole reference, with the state diagram and the limits.")
def command(rule_id: str | None, markdown: bool) -> None:
    """List the rules, or explain one: its effect on the user, its fix and its source."""
    if rule_id:
        _explain(rule_id)
    elif markdown:
        click.echo(manual.markdown(), nl=False)
    else:
        width = max(map(len, _RULES))
        for topic, rules in _TOPICS.items():
            click.secho(topic, bold=True)
            for rule in rules:
                click.echo(f"  {rule.severity:<7}  {rule.id:<{width}}  {rule.symptom}")
        click.echo("\n`hmbridge rules ID` gives a rule's fix and source.")


def _explain(rule_id: str) -> None:
    rule = _RULES.get(rule_id.lower())
    if rule is None:
        hint = "".join(f'Did you mean "{name}"? ' for name in get_close_matches(rule_id.lower(), _RULES, 1))
        raise UsageError(f'There is no rule "{rule_id}". {hint}`hmbridge rules` lists them.')
    click.echo(manual.explain(rule))
