"""System mode: the relay app, a DevEco project of its own in a folder of the user's."""

from pathlib import Path

from hmbridge.app.install.generate import relay_files
from hmbridge.app.install.layout import MAIN, RELAY_FOLDER, SYSTEM_FOLDER
from hmbridge.app.install.parts import Installation
from hmbridge.app.project import BUILD_PROFILE
from hmbridge.files import read_text
from hmbridge.relay import SYSTEM_APP


def add_system_mode(installation: Installation) -> None:
    root = installation.tree.root / SYSTEM_FOLDER
    with installation.part("the system relay app") as part:
        for source in sorted(filter(Path.is_file, SYSTEM_APP.rglob("*"))):
            path = root / source.relative_to(SYSTEM_APP)
            # The user's signing keys go into the project's build profile.
            (part.seed if path == root / BUILD_PROFILE else part.put)(path, read_text(source))
        for path, text in system_core_files(root).items():
            part.put(path, text)


def system_core_files(root: Path) -> dict[Path, str]:
    """What the relay app at `root` needs besides its own files."""
    return relay_files("system", root / "entry" / MAIN / RELAY_FOLDER)
