"""What `hmbridge init` and `hmbridge init --undo` would change."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from hmbridge.app.install.extension import add_extension_mode
from hmbridge.app.install.hosted import add_hosted_mode
from hmbridge.app.install.layout import agent_modules
from hmbridge.app.install.ledger import LEDGER, Ledger, read_ledger, write_ledger
from hmbridge.app.install.parts import Installation
from hmbridge.app.install.plan import Change, Plan
from hmbridge.app.install.settings import add_settings
from hmbridge.app.install.system import add_system_mode
from hmbridge.app.install.tree import Tree, read_file, tidy
from hmbridge.app.project import read_project
from hmbridge.errors import UsageError
from hmbridge.relay import Mode


def plan_init(root: Path, modes: Iterable[Mode] = ()) -> Plan:
    """Add `modes` to those that the project has, and bring all up to date. With none at all, add hosted mode."""
    project = read_project(tidy(root))
    earlier = read_ledger(project.root)
    asked = list(modes) or earlier.modes or ["hosted"]
    wanted: list[Mode] = [mode for mode in get_args(Mode) if mode in (*asked, *earlier.modes)]
    modules = agent_modules(project)
    installation = Installation(Tree(project.root), earlier.parts)
    add_settings(installation, project, asked[0])
    for module in modules:
        if "hosted" in wanted:
            add_hosted_mode(installation, module)
        if "extension" in wanted:
            add_extension_mode(installation, module)
    if "system" in wanted:
        add_system_mode(installation)
    return _finish(installation, earlier, wanted)


def plan_undo(root: Path) -> Plan:
    tree = Tree(root)
    if not tree.has(tree.root / LEDGER):
        read_project(tree.root)  # a wrong folder is the likelier mistake
        raise UsageError(f"{tree.root} has no {LEDGER}, so there is nothing that `hmbridge init` could undo.")
    earlier = read_ledger(tree.root)
    return _finish(Installation(tree, earlier.parts), earlier, [])


def _finish(installation: Installation, earlier: Ledger, modes: list[Mode]) -> Plan:
    installation.remove_the_rest()
    tree = installation.tree
    made = {tree.name(folder) for path in filter(tree.has, tree.laid) for folder in path.parents if not folder.exists()}
    ledger = Ledger(1, modes, installation.parts, sorted({*earlier.folders, *made}))
    write_ledger(tree, ledger)
    changes = [Change(path, read_file(path), after) for path, after in sorted(tree.laid.items())]
    ours = [LEDGER, *(file for part in ledger.parts.values() for file in part.files)]
    return Plan(
        tree.root,
        modes,
        [change for change in changes if change.before != change.after],
        installation.notes,
        [tree.root / folder for folder in ledger.folders],
        frozenset(tree.root / file for file in ours),
    )
