"""Files as users stored them with format 1. Never edit them: every later release must open them whole."""

import tomllib
from pathlib import Path

import msgspec

from hmbridge.checking import check_file
from hmbridge.config import Settings
from hmbridge.config_file import load_config
from hmbridge.recording import read_recording

STORED = Path(__file__).parent / "format-1"


def holds(loaded, written):
    if isinstance(written, dict):
        return all(holds(loaded[key], value) for key, value in written.items())
    if isinstance(written, list):
        return len(loaded) == len(written) and all(map(holds, loaded, written, strict=True))
    return loaded == written


def test_every_setting_keeps_its_value():
    config = load_config(STORED / "hmbridge.toml")
    settings = Settings(**{name: getattr(config, name) for name in Settings.__struct_fields__})
    assert holds(msgspec.to_builtins(settings), tomllib.loads((STORED / "hmbridge.toml").read_text("utf-8")))


def test_a_recording_keeps_every_event_and_its_verdict():
    path = STORED / "recording.jsonl"
    header, events = read_recording(path)
    lines = [msgspec.json.decode(line) for line in path.read_bytes().splitlines()]
    assert holds(msgspec.to_builtins([header, *(event for _, event in events)]), lines)
    checked = check_file(path)
    assert (checked.findings, checked.frames > 10) == ([], True)
