"""The text of the files that `init` writes."""

import json
import os
from functools import cache
from pathlib import Path

lazy import tomlkit
lazy from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hmbridge.files import read_text
from hmbridge.relay import ARKTS, Mode
from hmbridge.relay.sources import MODE_FILES


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(values)


def relay_files(mode: Mode, folder: Path) -> dict[Path, str]:
    return {folder / name: read_text(ARKTS / name) for name in MODE_FILES[mode]}


def import_path(source: Path, folder: Path) -> str:
    """How a file in `folder` names `source` in an import."""
    relative = Path(os.path.relpath(source.with_suffix(""), folder)).as_posix()
    return relative if relative.startswith("../") else f"./{relative}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["quoted"] = _quoted
    environment.filters["toml"] = _toml
    return environment


def _quoted(text: str) -> str:
    """As a string of ArkTS or TypeScript."""
    return "'" + json.dumps(text, ensure_ascii=False)[1:-1].replace("'", "\\'") + "'"


def _toml(value: str | list[str]) -> str:
    return tomlkit.item(value).as_string()
