"""Building a wire type from JSON that does not fit it, and listing each misfit on the way."""

import json
from functools import cache
from typing import Any

from msgspec import inspect

from hmbridge.protocol.frames import Fault
from hmbridge.protocol.parts import Part
from hmbridge.protocol.wire import Status
from hmbridge.text import excerpt

_MAX_FAULTS = 20
_JSON_TYPES: dict[type, tuple[Any, str]] = {
    inspect.StrType: (str, "a string"),
    inspect.IntType: (int, "a number"),
    inspect.BoolType: (bool, "true or false"),
    inspect.ListType: (list, "an array"),
    inspect.DictType: (dict, "an object"),
    inspect.StructType: (dict, "an object"),
}
_CLOUD_KEYS = ("kind", "sessionId", "reasoningText")
# Numbers are ambiguous on the wire. An agent that sends one most likely took it from the kit's enum.
_KIT_STATES = dict(
    enumerate(
        ["SUBMITTED", "WORKING", "INPUT_REQUIRED", "COMPLETED", "CANCELED", "FAILED", "REJECTED", "AUTH_REQUIRED"]
    )
)

_type_info = cache(inspect.type_info)


def build[T](kind: type[T], value: Any, path: str, faults: list[Fault]) -> T:
    built: T = _build(_type_info(kind), value, path, faults)  # type: ignore[arg-type]
    return built


def _build(info: inspect.Type, value: Any, path: str, faults: list[Fault]) -> Any:
    if isinstance(info, inspect.AnyType):
        return value
    if isinstance(info, inspect.UnionType):  # a part's `X | None`, where None stands for a key left out
        return _build(info.types[0], value, path, faults)
    expected, name = _JSON_TYPES[type(info)]
    if value.__class__ is not expected:
        _note(faults, "wrong-type", f"`{path}` is {excerpt(json.dumps(value, ensure_ascii=False), 40)}, not {name}.")
        return _blank(info)
    if isinstance(info, inspect.StructType):
        return _build_struct(info, value, path, faults)
    if isinstance(info, inspect.ListType):
        return [_build(info.item_type, item, f"{path}[{index}]", faults) for index, item in enumerate(value)]
    if isinstance(info, inspect.StrType) and info.min_length and not value:
        _note(faults, "missing-field", f"`{path}` is empty.")
    return value


def _build_struct(info: inspect.StructType, given: dict[str, Any], path: str, faults: list[Fault]) -> Any:
    values = {}
    for field in info.fields:
        if field.name == "final":  # Xiaoyi does not read it, so any value will do
            continue
        key, place = field.encode_name, f"{path}.{field.encode_name}".lstrip(".")
        if key not in given and field.name in given:
            _note(faults, "snake-case", f"`{field.name}` should be `{key}`.")
            key = field.name
        if key in given and (given[key] is not None or info.cls is not Part):  # Xiaoyi skips nulls in parts only
            values[field.name] = _build(field.type, given[key], place, faults)
        elif field.required:
            _note(faults, "missing-field", f"`{place}` is missing.")
            values[field.name] = _blank(field.type)
    for key in _CLOUD_KEYS + ("type",) * (info.cls is Part):
        if key in given:
            _note(faults, "foreign-key", f"`{path or 'The frame'}` has the key `{key}`.")
    if info.cls is Status and type(given.get("state")) is int and given["state"] in _KIT_STATES:
        values["state"] = "TASK_STATE_" + _KIT_STATES[given["state"]]
    return info.cls(**values)


def _blank(info: inspect.Type) -> Any:
    if isinstance(info, inspect.StructType):
        return _build_struct(info, {}, "", [])
    return _JSON_TYPES[type(info)][0]()


def _note(faults: list[Fault], rule: str, detail: str) -> None:
    if len(faults) < _MAX_FAULTS:
        faults.append((rule, detail))
