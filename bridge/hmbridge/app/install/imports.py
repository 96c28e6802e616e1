"""Following the imports of ArkTS, TypeScript and JavaScript files, as the compiler does."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from hmbridge.app.install.layout import section
from hmbridge.app.install.tree import Tree, tidy

SOURCE_SUFFIXES = (".ets", ".ts", ".js")
PACKAGE_FILE = "oh-package.json5"

# Comments and strings are matched too, so that an import written inside one does not count.
_IMPORT = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)"""
    r"""|(?<![\w$.])(?:from|import\s*+\(?)\s*+(?P<quote>['"])(?P<specifier>[^'"\n\0]++)(?P=quote)"""
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?"""
    r"""|(?<=[(=,:!&|?])\s*+/(?![/*])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*+\]?)++/?""",  # a regular expression
    re.DOTALL,
)
_PACKAGE_AND_PATH = re.compile(r"((?:@[^/]+/)?[^/]+)/?(.*)")


@dataclass
class Sources:
    files: set[Path] = field(default_factory=set)
    packages: dict[str, Path] = field(default_factory=dict)  # the folder of each one that was imported by name
    named: dict[str, Path] = field(default_factory=dict)  # the file that each import by name leads to
    unresolved: set[str] = field(default_factory=set)


def specifiers(text: str) -> list[str]:
    return [match["specifier"] for match in _IMPORT.finditer(text) if match["specifier"]]


class Resolver:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._package = cache(lambda folder: tree.settings(folder / PACKAGE_FILE))

    def reachable(self, entry_points: Iterable[Path]) -> Sources:
        """What leads nowhere is passed over: the system's kits, native libraries, declarations and generated code."""
        sources = Sources()
        waiting = list(entry_points)
        while waiting:
            if (path := waiting.pop()) not in sources.files:
                sources.files.add(path)
                waiting += self._imports(path, sources)
        return sources

    def main_file(self, package: Path) -> Path | None:
        main = self._package(package).get("main")
        return self.file(package / main if isinstance(main, str) else package)

    def file(self, stem: Path) -> Path | None:
        stem = tidy(stem)
        exact = [stem] if stem.suffix in (*SOURCE_SUFFIXES, ".json") else []
        bases = (stem, stem / "index", stem / "Index")
        guesses = (Path(f"{base}{suffix}") for base in bases for suffix in SOURCE_SUFFIXES)
        return next(filter(self._tree.has, (*exact, *guesses)), None)

    def _imports(self, path: Path, sources: Sources) -> Iterator[Path]:
        for specifier in specifiers(self._tree.text(path)) if path.suffix in SOURCE_SUFFIXES else []:
            relative = specifier.startswith(".")
            if found := self.file(path.parent / specifier) if relative else self._by_name(path, specifier, sources):
                yield found
            else:
                sources.unresolved.add(specifier)

    def _by_name(self, importer: Path, specifier: str, sources: Sources) -> Path | None:
        parts = _PACKAGE_AND_PATH.fullmatch(specifier)
        package = parts and not specifier.startswith(("@kit.", "@ohos.")) and self._find_package(importer, parts[1])
        if not parts or not package:
            return None
        if found := self.file(package / parts[2]) if parts[2] else self.main_file(package):
            sources.packages[parts[1]] = package
            sources.named[specifier] = found
        return found

    def _find_package(self, importer: Path, name: str) -> Path | None:
        """Local modules come from the manifests, so they are found before `ohpm install` has linked them."""
        root = self._tree.root
        for folder in (*(folder for folder in importer.parents if folder not in root.parents), root):
            package = self._package(folder)
            if package.get("name") == name and folder != root:
                return folder
            for kind in ("dependencies", "devDependencies", "dynamicDependencies"):
                place = str(section(package, kind).get(name, "")).removeprefix("file:")
                if place.startswith(".") and (folder / place).is_dir():
                    return tidy(folder / place)
            if (folder / "oh_modules" / name).is_dir():
                # It is a link into ohpm's store, where the package's own dependencies lie beside it.
                target = (folder / "oh_modules" / name).resolve()
                return root / target.relative_to(root.resolve()) if target.is_relative_to(root.resolve()) else target
        return None
