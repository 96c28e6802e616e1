from typing import Any

import click
lazy from rich.cells import cell_len, set_cell_size  # a Chinese character fills two columns

from hdc_wrappers.replies import none_usable
from hmbridge.config_file import chosen_config
from hmbridge.errors import LabFault
from hmbridge.lab.inventory import Listed, list_phones
from hmbridge.text import excerpt
from hmbridge_cli.choices import choices
from hmbridge_cli.output import print_json, say

_HEADINGS = ("SERIAL", "STATE", "MODEL", "OS", "API", "BATTERY", "TEMP", "SCREEN", "HELD BY")


@click.command("devices")
@choices("config")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def command(as_json: bool, **chosen: Any) -> None:
    """List the phones, their condition and who holds them. Exits 3 if none can be used."""
    phones = list_phones(chosen_config(chosen))
    if as_json:
        print_json({"devices": phones})
    elif phones:
        _print_table([_HEADINGS, *map(_row, phones)])
        if hints := [f"{phone.serial}: {phone.hint}" for phone in phones if phone.hint]:
            say("\n".join(["", *hints]))
    if not any(phone.usable for phone in phones):
        raise LabFault("No phone can be used.") if phones else none_usable([])


def _row(phone: Listed) -> tuple[str, ...]:
    def shown(value: object, unit: str = "") -> str:
        return "-" if value is None else excerpt(f"{value}{unit}")

    screen = None if phone.locked is None else "locked" if phone.locked else "unlocked"
    facts = map(shown, (phone.serial, phone.state, phone.model, phone.os_build, phone.api_level))
    conditions = shown(phone.battery_percent, "%"), shown(phone.temperature_c, " °C"), shown(screen)
    return (*facts, *conditions, shown(phone.held_by))


def _print_table(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(set_cell_size, row, widths, strict=True)).rstrip())
