"""What to do after `init`."""

import sys
import textwrap
from collections.abc import Iterator, Sequence

from hmbridge.app.install.hvigorw import build_commands
from hmbridge.app.install.layout import HOOK_FLAG, SYSTEM_FOLDER
from hmbridge.app.install.ledger import LEDGER
from hmbridge.app.install.plan import Plan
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


def next_steps(plan: Plan, modes: Sequence[Mode]) -> str:
    """For `modes`, or else for all that the project has."""
    project, only_hosted = read_project(plan.root), list(plan.modes) == ["hosted"]
    paragraphs: list[str] = []
    for mode in dict.fromkeys(modes or plan.modes):
        paragraphs += _steps(project, mode, "hmbridge test" if only_hosted else f"hmbridge test --mode {mode}")
    return "\n\n".join([*paragraphs, f"Commit {LEDGER} with the rest: upgrades and `hmbridge init --undo` go by it."])


def _steps(project: Project, mode: Mode, test: str) -> Iterator[str]:
    yield textwrap.fill(_ABOUT[mode], 100)
    here = sys.platform == "win32"
    for windows, lead in (
        (here, "Set up signing in DevEco Studio, then build in the project's folder"),
        (not here, "Or"),
    ):
        system = "on Windows, in cmd or PowerShell" if windows else "on macOS or Linux"
        yield _block(f"{lead} {system}:", build_commands(project, mode, windows=windows))
    yield _block("Then test it on a phone, or at once on a virtual one, with no build:", [test, f"{test} --virtual"])


def _block(heading: str, commands: list[str]) -> str:
    return "\n    ".join([heading, *commands])
