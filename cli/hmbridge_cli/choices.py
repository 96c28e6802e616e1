"""The options that the commands share with pytest."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from hmbridge.options import OPTIONS

ONE_PHONE = ("config", "virtual", "device", "package", "reinstall", "agent", "mode", "dialect")


def choices[F: Callable[..., Any]](*names: str) -> Callable[[F], F]:
    """Give a command these options, or with no names all of them."""

    def decorate(function: F) -> F:
        for option in reversed(OPTIONS):
            if option.name in names or not names:
                takes: dict[str, Any] = {"metavar": option.value, "multiple": option.many}
                declare = click.option(
                    f"--{option.name}", help=option.help, **(takes if option.value else {"is_flag": True})
                )
                function = declare(function)
        return function

    return decorate


def as_pytest_arguments(chosen: Mapping[str, Any]) -> list[str]:
    arguments = []
    for option in OPTIONS:
        given = chosen.get(option.key)
        for value in (given or ()) if option.many else [given]:
            if value:
                arguments.append(f"--hm-{option.name}={value}" if option.value else f"--hm-{option.name}")
    return arguments
