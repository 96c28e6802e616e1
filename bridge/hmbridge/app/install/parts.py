"""Writing one part into a project and removing it, never over an edit of the user's."""

import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hmbridge.app.documents import Where
from hmbridge.app.install import json5_edit
from hmbridge.app.install.ledger import Addition, Part, digest
from hmbridge.app.install.tree import Tree
from hmbridge.errors import UsageError


class Installation:
    """One run of `init` or its undoing: `earlier` holds the parts of the last run until this one deals with them."""

    def __init__(self, tree: Tree, earlier: dict[str, Part]) -> None:
        self.tree = tree
        self.earlier = dict(earlier)
        self.parts: dict[str, Part] = {}
        self.notes: list[str] = []

    @contextmanager
    def part(self, name: str) -> Iterator[PartWriter]:
        earlier = self.earlier.pop(name, Part())
        writer = PartWriter(self, earlier)
        yield writer
        self._remove_files({file: written for file, written in earlier.files.items() if file not in writer.part.files})
        if writer.part.files or writer.part.additions or writer.part.lines:
            self.parts[name] = writer.part

    def remove_the_rest(self) -> None:
        """Last first, since a part may have added to a file that an earlier one made."""
        staying = {name: part for name, part in reversed(self.earlier.items()) if not self._remove(name, part)}
        self.parts.update(reversed(staying.items()))
        self.earlier.clear()

    def _remove(self, name: str, part: Part) -> bool:
        restored = self._without_additions(part)
        if need := next(self._needs(part, restored), None):
            self.notes.append(
                f"Kept {name}, because {need} is now yours and needs it. "
                "To remove it after all, take that out and run `hmbridge init --undo`."
            )
            return False
        for file, text in restored.items():
            self.tree.write(self.tree.root / file, text)
        self._remove_files(part.files)
        return True

    def _without_additions(self, part: Part) -> dict[str, str]:
        """The text of each file that the part added to, with that taken out."""
        files = {*part.lines, *(addition.file for addition in part.additions)}
        texts = {file: self.tree.text(path) for file in files if self.tree.has(path := self.tree.root / file)}
        for file in part.lines.keys() & texts:
            texts[file] = _without_line(texts[file], part.lines[file])
        for added in reversed(part.additions):
            if self.tree.settings(self.tree.root / added.file):
                texts[added.file] = json5_edit.remove(texts[added.file], added.where, added.key, added.value)
        return texts

    def _needs(self, part: Part, restored: dict[str, str]) -> Iterator[str]:
        for file in part.anchors:
            data = self.tree.read(self.tree.root / file)
            if data is not None and digest(data) != part.files.get(file):
                yield file
        yield from (f"the {text} in {file}" for file, text in part.mentions if text in restored.get(file, ""))

    def _remove_files(self, files: dict[str, str]) -> None:
        for file, written in files.items():
            data = self.tree.read(self.tree.root / file)
            if data is None or digest(data) == written:
                self.tree.delete(self.tree.root / file)
            else:
                self.notes.append(f"Kept {file}, which has your edits.")


class PartWriter:
    """Each method makes sure of one thing, and changes nothing where it already holds."""

    def __init__(self, installation: Installation, earlier: Part) -> None:
        self._tree = installation.tree
        self._notes = installation.notes
        self._earlier = earlier
        self.part = copy.deepcopy(earlier)
        self.part.files.clear()

    def put(self, path: Path, text: str) -> None:
        """A file of ours, which later runs bring up to date."""
        name, wanted, present = self._tree.name(path), digest(text.encode()), self._tree.read(path)
        found = None if present is None else digest(present)
        if found in (None, wanted, self._earlier.files.get(name)):
            self.part.files[name] = wanted
            if found != wanted:
                self._tree.write(path, text)
            return
        self._carry_over(name)
        if self._earlier.files.get(name) != wanted:
            self._notes.append(
                f"Left {name} as it is, because it has your edits, though this hmbridge would write it differently. "
                "Move it away and run `hmbridge init` again to get ours."
            )

    def seed(self, path: Path, text: str) -> None:
        """A file that is the user's from the start."""
        if self._tree.has(path):
            self._carry_over(self._tree.name(path))
        else:
            self.put(path, text)

    def anchor(self, path: Path) -> None:
        if self._tree.name(path) not in self.part.anchors:
            self.part.anchors.append(self._tree.name(path))

    def stay_if_mentioned(self, path: Path, text: str) -> None:
        if (mention := (self._tree.name(path), text)) not in self.part.mentions:
            self.part.mentions.append(mention)

    def add_member(self, path: Path, where: Where, key: str, value: Any) -> None:
        if key not in self._container(path, where, dict):
            self._append(path, where, key, value)

    def add_named_item(self, path: Path, where: Where, key: str, item: dict[str, Any]) -> None:
        """To the list under `key`, unless an item there has the same "name"."""
        self.add_member(path, where, key, [])
        items = self._container(path, (*where, key), list)
        if not any(isinstance(other, dict) and other.get("name") == item["name"] for other in items):
            self._append(path, (*where, key), None, item)

    def add_line(self, path: Path, line: str, *, recognised_by: str) -> None:
        """At the end of a script, unless it is there, perhaps moved or rewritten."""
        text = self._tree.text(path)
        if recognised_by not in text:
            end = json5_edit.line_end(text)
            self._tree.write(path, text + line + end if text.endswith("\n") else text + end + line)
        self.part.lines[self._tree.name(path)] = line
        self.stay_if_mentioned(path, recognised_by)

    def _carry_over(self, name: str) -> None:
        if name in self._earlier.files:
            self.part.files[name] = self._earlier.files[name]

    def _append(self, path: Path, where: Where, key: str | None, value: Any) -> None:
        self._tree.write(path, json5_edit.append(self._tree.text(path), where, key, value))
        if (addition := Addition(self._tree.name(path), where, key, value)) not in self.part.additions:
            self.part.additions.append(addition)

    def _container(self, path: Path, where: Where, kind: type) -> Any:
        value: Any = self._tree.settings(path)
        try:
            for step in where:
                value = value[step]
        except LookupError, TypeError:
            value = None
        if not isinstance(value, kind):
            wanted = "an object" if kind is dict else "a list"
            raise UsageError(f'{path}: "{".".join(map(str, where))}" must be {wanted}. Correct the file.')
        return value


def _without_line(text: str, line: str) -> str:
    """With its own line end or, if it has none, with the one before it."""
    return re.sub(rf"^{re.escape(line)}\r?\n|\r?\n{re.escape(line)}\Z", "", text, count=1, flags=re.MULTILINE)
