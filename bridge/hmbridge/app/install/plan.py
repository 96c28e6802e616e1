"""A set of changes to a project, to be shown and then made."""

import difflib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from hmbridge.app.install.tree import read_file
from hmbridge.errors import UsageError
from hmbridge.relay import Mode


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None  # None: there is no such file
    after: bytes | None

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "change"


@dataclass(frozen=True)
class Plan:
    root: Path
    modes: Sequence[Mode]  # all that the project will have
    changes: Sequence[Change]
    notes: Sequence[str]  # what was left alone, and what the user should know
    folders: Sequence[Path]  # of our making, to be removed once they are empty
    generated: frozenset[Path]  # files that are wholly ours, so nobody needs to see their diff

    def diff(self) -> str:
        """A line for each file, and the changed lines of the user's own files."""
        return "\n".join(line for change in self.changes for line in self._describe(change))

    def apply(self) -> None:
        """Make all of the changes, or none."""
        for change in self.changes:
            if read_file(change.path) != change.before:
                raise UsageError(f"{change.path} changed meanwhile, so nothing was written. Run the command again.")
        with ExitStack() as clean_up:
            clean_up.callback(self._remove_empty_folders)
            with ExitStack() as rollback:
                for change in self.changes:
                    _store(change.path, change.after)
                    rollback.callback(_store, change.path, change.before)
                rollback.pop_all()

    def _describe(self, change: Change) -> Iterator[str]:
        yield f"{change.verb}  {change.path.relative_to(self.root).as_posix()}"
        if change.before is not None and change.after is not None and change.path not in self.generated:
            before, after = (data.decode(errors="replace").splitlines() for data in (change.before, change.after))
            for line in list(difflib.unified_diff(before, after, n=1, lineterm=""))[2:]:
                yield f"        {line}"

    def _remove_empty_folders(self) -> None:
        for folder in sorted(self.folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()


def _store(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink()
        return
    # By way of a second file, so that a full disk cannot leave half of one of the user's.
    target = path.resolve()
    draft = target.with_name(f"{target.name}.hmbridge-draft")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
