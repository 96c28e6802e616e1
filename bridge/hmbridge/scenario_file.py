"""Adding a scenario to hmbridge.toml, and leaving every other byte as the user saved it."""

import codecs
import json
import shutil
import tempfile
from pathlib import Path

import msgspec
import tomlkit
from tomlkit.items import Array

from hmbridge.config import Scenario
from hmbridge.config_file import load_config
from hmbridge.errors import UsageError

_BOM = "\ufeff"


def add_scenario(path: Path, scenario: Scenario) -> None:
    path = path.resolve()
    data = b""
    if path.exists():
        if any(known.name == scenario.name for known in load_config(path).scenarios):
            raise UsageError(f'{path.name} has a scenario named "{scenario.name}". Choose another name.')
        data = path.read_bytes()
    encoding = _exact_encoding(data)
    text = data.decode(encoding)
    bom = _BOM if text.startswith(_BOM) else ""
    edited = bom + _with_scenario(text.removeprefix(bom), scenario)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(edited.encode(encoding))
        load_config(draft)
        if data:
            shutil.copymode(path, draft)
        draft.replace(path)


def _exact_encoding(data: bytes) -> str:
    """The codec that gives these very bytes back, with the BOM as a character."""
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        return f"{encoding}-{'le' if data.startswith(codecs.BOM_LE) else 'be'}"
    return encoding


def _with_scenario(text: str, scenario: Scenario) -> str:
    fields = {key: value for key, value in msgspec.structs.asdict(scenario).items() if value}
    document = tomlkit.parse(text)
    key = next((key for key in document if key.strip().casefold() == "scenario"), "scenario")
    if isinstance(inline := document.get(key), Array):
        table = tomlkit.inline_table()
        table.update(fields)
        inline.append(table)
        return tomlkit.dumps(document)
    # At the end of the file, the new table comes between no comment and what it describes.
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    addition = gap + tomlkit.dumps({key: [fields]})
    return text + addition.replace("\n", "\r\n" if "\r\n" in text else "\n")
