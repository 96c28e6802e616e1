"""Adding a value to JSON5 text and taking it out again, with every other character left as it is.

`remove` is the exact inverse of `append`. It goes by structure, so it still works on a file that was reformatted.
All text given here has already parsed.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from hmbridge.app.documents import JSON5_TOKEN, Where, parse_json5

_SPACE = " \t\r\n"
_COMMENTS_ON_THE_LINE = re.compile(r"(?:[ \t]*/\*.*?\*/)*(?:[ \t]*//[^\r\n]*)?", re.DOTALL)


@dataclass
class _Node:
    start: int  # of its key, if it has one
    value_start: int
    end: int
    key: str | None = None
    comma: int | None = None  # the one that follows it
    commented: bool = False  # a comment stands inside it
    follows_line_comment: bool = False
    children: list[_Node] = field(default_factory=list)


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def append(text: str, where: Where, key: str | None, value: Any) -> str:
    """Add a last member to the object at `where` or, with no key, a last item to the list there."""
    container = _find(text, where)
    assert container is not None
    last = container.children[-1] if container.children else None
    at = container.value_start + 1 if last is None else last.end if last.comma is None else last.comma + 1
    lead = "" if last is None else " "
    if "\n" in text[container.value_start : container.end]:
        at = _COMMENTS_ON_THE_LINE.match(text, at).end()  # type: ignore[union-attr]
        lead = line_end(text) + _child_indent(text, container)
    entry = lead + _render(key, value, lead, _indent_step(text))
    if last is None:
        return text[:at] + entry + text[at:]
    if last.comma is not None:
        return f"{text[:at]}{entry},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{entry}{text[at:]}"


def remove(text: str, where: Where, key: str | None, value: Any) -> str:
    """Take out what `append` added, unless it has since been changed or been given a comment."""
    container = _find(text, where)
    siblings = container.children if container else []
    for index, node in reversed(list(enumerate(siblings))):
        if node.key == key and not node.commented and parse_json5(text[node.value_start : node.end]).value == value:
            comma = siblings[index - 1].comma if node.comma is None and index else node.comma
            cuts = [(_start_of_lead(text, node), node.end)] + ([] if comma is None else [(comma, comma + 1)])
            for start, end in sorted(cuts, reverse=True):
                text = text[:start] + text[end:]
            break
    return text


def _start_of_lead(text: str, node: _Node) -> int:
    before = text[: node.start].rstrip(" \t")
    rest_of_line = text[node.end :].partition("\n")[0].strip(_SPACE + ",")
    # Joining the two lines would put what follows behind a comment.
    if rest_of_line and node.follows_line_comment:
        return len(before)
    return len(before.removesuffix("\n").removesuffix("\r"))


def _render(key: str | None, value: Any, lead: str, step: str) -> str:
    on_its_own_line = "\n" in lead
    rendered = json.dumps(value, ensure_ascii=False, indent=step if on_its_own_line else None)
    if on_its_own_line and value == []:
        rendered = "[\n]"  # so that its items get lines of their own too
    return ("" if key is None else f"{json.dumps(key)}: ") + rendered.replace("\n", lead)


def _child_indent(text: str, container: _Node) -> str:
    if container.children and "\n" in text[container.value_start : container.children[-1].start]:
        return _indent_at(text, container.children[-1].start)
    return _indent_at(text, container.value_start) + _indent_step(text)


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    first = re.search(r"\n([ \t]+)[^\s*]", text)
    return first[1] if first else "  "


def _find(text: str, where: Where) -> _Node | None:
    node: _Node | None = _parse(text)
    for step in where:
        children = node.children if node else []
        # As in every JSON5 reader, the last of two equal keys counts.
        named = {index if child.key is None else child.key: child for index, child in enumerate(children)}
        node = named.get(step)
    return node


def _parse(text: str) -> _Node:
    top = _Node(0, 0, len(text))
    open_nodes = [top]
    key: re.Match[str] | None = None
    line_comment_end = 0
    for token in JSON5_TOKEN.finditer(text, 1 if text.startswith("\ufeff") else 0):
        parent = open_nodes[-1]
        if token["comment"]:
            line_comment_end = token.end() if token[0].startswith("//") else 0
            for node in open_nodes:
                node.commented = True
        elif token[0] in ("}", "]"):
            open_nodes.pop().end = token.end()
        elif token[0] == ",":
            parent.children[-1].comma = token.start()
        elif key is None and parent is not top and text[parent.value_start] == "{":
            key = token
        else:
            node = _Node((key or token).start(), token.start(), token.end(), key and key[0].strip("\"'"))
            node.commented = key is not None and "/" in text[key.end() : token.start()]
            node.follows_line_comment = 0 < line_comment_end == text.rfind("\n", 0, node.start)
            parent.children.append(node)
            key = None
            if token[0] in ("{", "["):
                open_nodes.append(node)
    return top.children[0]
