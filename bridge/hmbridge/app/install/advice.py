"""What to do after `init`."""

import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from hmbridge.app.install.hvigorw import build_commands
from hmbridge.app.install.layout import HOOK_FLAG, SYSTEM_FOLDER
from hmbridge.app.install.ledger import LEDGER
from hmbridge.app.project import Project, read_project
from hmbridge.relay import Mode

_ABOUT: dict[Mode, str] = {
    "hosted": "Hosted mode stops the running app on the phone, and runs your agents in the app's test process.",
    "extension": (
        f"Extension mode runs the relay inside the real extension, in a debug build with -p {HOOK_FLAG}=true and in "
        "no other. `hmbridge watch` needs this build too."
    ),
    "system": (
        f"System mode needs the app in {SYSTEM_FOLDER}/ signed as a system app, which a retail phone does not "
        "accept. The signing steps are in hmbridge's docs/modes.md."
    ),
}


def next_steps(root: Path, modes: Iterable[Mode]) -> str:
    project = read_project(root)
    paragraphs = [paragraph for mode in dict.fromkeys(modes) for paragraph in _steps(project, mode)]
    return "\n\n".join([*paragraphs, f"Commit {LEDGER} with the rest: upgrades and `hmbridge init --undo` go by it."])


def _steps(project: Project, mode: Mode) -> Iterator[str]:
    yield textwrap.fill(_ABOUT[mode], 100)
    here = sys.platform == "win32"
    for windows, lead in ((here, "Build it, with signing set up in DevEco Studio"), (not here, "Or")):
        system = "on Windows, in cmd or PowerShell" if windows else "on macOS or Linux"
        yield _block(f"{lead}, {system}:", build_commands(project, mode, windows=windows))
    test = "hmbridge test" if mode == "hosted" else f"hmbridge test --mode {mode}"
    yield _block("Then test it on a phone, or at once on a virtual one, with no build:", [test, f"{test} --virtual"])


def _block(heading: str, commands: list[str]) -> str:
    return "\n    ".join([heading, *commands])
