"""Finding, reading and checking hmbridge.toml."""

import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect
from msgspec.structs import replace

from hmbridge.app.lint_rules import LINT_RULES
from hmbridge.config import FILE_NAME, FORMAT, Budgets, Config, Scenario, Settings
from hmbridge.errors import UsageError
from hmbridge.files import read_text
from hmbridge.options import OPTIONS
from hmbridge.protocol import METRICS, RULES, TaskState
from hmbridge.text import excerpt, nearest

_WINDOWS_PATHS = "Write Windows paths with / or in single quotes."
_PERCENTILE = re.compile(r"p(100|[1-9]\d?(\.\d+)?)")


def load_config(path: Path | str | None = None) -> Config:
    """Read the given file, or the hmbridge.toml in or above the given folder (default: the working folder)."""
    start = Path(path or ".").absolute()
    if start.is_dir():
        found = next((folder / FILE_NAME for folder in (start, *start.parents) if (folder / FILE_NAME).is_file()), None)
        if found is None:
            return Config(root=start)
        start = found
    text = read_text(start)
    try:
        settings = msgspec.convert(_spelled(tomllib.loads(text), inspect.type_info(Settings), ""), Settings)
        _check(settings)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{start} is not valid TOML: {error}. {_toml_hint(text)}") from None
    except RecursionError:
        raise UsageError(f"{start} is nested too deeply. Check that it is the right file.") from None
    except ValueError as error:
        raise UsageError(f"{start}: {str(error).replace('`$.', '`')}") from None
    return Config(**msgspec.structs.asdict(settings), root=start.parent)


def chosen_config(choices: Mapping[str, Any]) -> Config:
    """The settings, with what was chosen on the command line under the keys of `hmbridge.options`."""
    config = load_config(choices.get("config"))
    for option in OPTIONS:
        value = choices.get(option.key)
        if value in (None, (), []) or value is False or not option.setting:
            continue
        table, _, key = option.setting.rpartition(".")
        if not table:
            config = replace(config, **{key: _absolute(value) if option.is_path else value})
            continue
        if option.is_path:
            value = [str(path) for path in _absolute(value)]
        old = getattr(config, table)
        try:
            chosen = _spelled(msgspec.structs.asdict(old) | {key: value}, inspect.type_info(type(old)), table)
            config = replace(config, **{table: msgspec.convert(chosen, type(old), strict=False)})
        except ValueError as error:
            raise UsageError(f"--{option.name} {value}: {str(error).partition(' - at ')[0]}") from None
    if choices.get("device") and not choices.get("phones"):
        config.lab = replace(config.lab, phones=len(set(config.lab.devices)))
    if choices.get("samples"):
        config.scenarios = [replace(scenario, samples=None) for scenario in config.scenarios]
    if choices.get("phones"):
        config.virtual = replace(config.virtual, phones=config.lab.phones)
    return config


def _absolute(value: Any) -> Any:
    return Path(value).absolute() if isinstance(value, str | Path) else [Path(path).absolute() for path in value]


def _toml_hint(text: str) -> str:
    if re.search(r"[=\[,]\s*[“”‘’]|[\"'\d]\s*，|^\s*\w+\s*＝", text, re.MULTILINE):
        return "It has full-width punctuation: quotes, commas and = must be ASCII."
    return _WINDOWS_PATHS if "\\" in text else "Correct that line."


def _choose(word: str, known: Collection[str], what: str) -> str:
    """The known word that differs from this one at most in letter case, `_` or `-`."""

    def plain(text: str) -> str:
        return text.strip().casefold().replace("_", "-")

    for candidate in known:
        if plain(candidate) == plain(word):
            return candidate
    raise ValueError(f"unknown {what} `{excerpt(word)}`. {nearest(word, known)}")


def _spelled(value: Any, shape: inspect.Type, place: str) -> Any:
    """The parsed file with its keys and keywords spelled as the schema spells them."""
    if isinstance(shape, inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in shape.fields}
        keys = {_choose(key, fields, f"key{place and f' in [{place}]'}:"): key for key in value}
        if len(keys) < len(value):
            raise ValueError(f"a key{place and f' in [{place}]'} is given twice, in two spellings. Remove one.")
        return {name: _spelled(value[key], fields[name], name) for name, key in keys.items()}
    if isinstance(shape, inspect.ListType) and isinstance(value, list):
        return [_spelled(item, shape.item_type, place) for item in value]
    if isinstance(shape, inspect.ListType) and isinstance(value, dict):
        raise ValueError(f"write [[{place}]] with double brackets: there can be several.")
    if isinstance(shape, inspect.DictType) and isinstance(shape.value_type, inspect.DictType):
        for metric, limit in value.items() if isinstance(value, dict) else ():
            if isinstance(limit, int | float):
                raise ValueError(f"a budget needs a percentile. Write `{excerpt(metric)} = {{ p95 = {limit} }}`.")
    if place == "format" and isinstance(value, int) and value > FORMAT:
        raise ValueError(f"it has format {value}, and this hmbridge reads format {FORMAT}. Upgrade hmbridge.")
    if place == "packages" and isinstance(value, str) and not value.isprintable():
        raise ValueError(f"a backslash in `{excerpt(value)}` was read as an escape. {_WINDOWS_PATHS}")
    if isinstance(shape, inspect.LiteralType) and isinstance(value, str):
        return _choose(value, [str(word) for word in shape.values], place)
    return value


def _check(settings: Settings) -> None:
    settings.budgets = _limits(settings.budgets)
    seen = set()
    for scenario in settings.scenarios:
        _check_scenario(scenario)
        if (scenario.agent, scenario.name) in seen:
            raise ValueError(f'two scenarios are named "{excerpt(scenario.name)}". Rename one.')
        seen.add((scenario.agent, scenario.name))
    for waiver in settings.waiver:
        waiver.rule = _choose(waiver.rule, [*RULES, *LINT_RULES], "rule")
    shortest, longest = settings.virtual.link_delay_ms
    if shortest > longest:
        raise ValueError("link_delay_ms is [shortest, longest]. Swap the two numbers.")


def _check_scenario(scenario: Scenario) -> None:
    states = [state.value for state in TaskState]
    scenario.expect = [_choose(state, states, "state") for state in scenario.expect]
    scenario.budgets = _limits(scenario.budgets)
    if scenario.expect and len(scenario.expect) != len(scenario.say):
        raise ValueError(
            f'scenario "{excerpt(scenario.name)}" has {len(scenario.say)} in `say` and {len(scenario.expect)} in '
            "`expect`. Give one state for each message, or leave `expect` out."
        )


def _limits(limits: Budgets) -> Budgets:
    for percentile in (key for percentiles in limits.values() for key in percentiles):
        if not _PERCENTILE.fullmatch(percentile.lower()):
            raise ValueError(f'`{excerpt(percentile)}` is no percentile. Write one such as p50, p95 or "p99.9".')
    return {_metric(name): {key.lower(): ms for key, ms in table.items()} for name, table in limits.items()}


def _metric(name: str) -> str:
    """A series of the user's own is written `custom.NAME`, so that a misspelt metric is not taken for one."""
    return name if name.startswith("custom.") else _choose(name, METRICS, "metric")
