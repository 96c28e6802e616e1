"""Finding and running the hdc program. It is needed only to start a server and to move files through a distant one."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hdc_wrappers.channel import Deadline
from hdc_wrappers.errors import HdcNotFound, HdcTimeout, ServerError

PORT_VARIABLE = "OHOS_HDC_SERVER_PORT"
PROGRAM_VARIABLE = "HDC_PROGRAM"
_SDK_VARIABLES = ("DEVECO_SDK_HOME", "OHOS_BASE_SDK_HOME", "OHOS_SDK_HOME", "HOS_SDK_HOME")
_TOOLCHAINS = ("default/openharmony/toolchains", "*/openharmony/toolchains", "*/toolchains", "toolchains")


def find_program(setting: Path | None = None) -> Path:
    """The hdc program: the one that is set, else the one on PATH, else the one in an SDK's usual folder."""
    if chosen := setting or os.environ.get(PROGRAM_VARIABLE):
        path = Path(chosen).expanduser()
        if found := shutil.which((path / "hdc" if path.is_dir() else path).absolute()):
            return Path(found)
        raise HdcNotFound(f"There is no hdc program at {chosen}. Correct the setting, or remove it to have hdc found.")
    if found := shutil.which("hdc") or shutil.which("hdc", path=os.pathsep.join(map(str, _toolchains()))):
        return Path(found)
    raise HdcNotFound(
        "The hdc program was not found on PATH or in DevEco Studio's usual folders. Install DevEco Studio or the "
        f"HarmonyOS command-line tools, then put sdk/default/openharmony/toolchains on PATH or set {PROGRAM_VARIABLE}."
    )


def start_server(program: Path, port: int, deadline: Deadline) -> None:
    # The server inherits this process's output, so a pipe would never end.
    # It is shared with other tools, so it gets a session of its own, out of reach of our Ctrl-C.
    environment = {**os.environ, PORT_VARIABLE: str(port)}
    _run([str(program), "start"], deadline, stdout=subprocess.DEVNULL, env=environment, start_new_session=True)


def run_program(program: Path, arguments: list[str], deadline: Deadline) -> str:
    """What hdc prints. Its exit status is 0 whatever happens."""
    output = _run([str(program), *arguments], deadline, stdout=subprocess.PIPE).stdout.decode(errors="replace")
    if output.startswith("Connect server failed"):
        raise ServerError(f"`hdc {' '.join(arguments)}` cannot reach its server. Check that the server still runs.")
    return output


def _run(command: list[str], deadline: Deadline, **options: Any) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            timeout=deadline.remaining,
            check=False,
            **options,
        )
    except subprocess.TimeoutExpired:
        raise HdcTimeout(f"`{' '.join(command)}` did not finish in {deadline}. Run it by hand to see why.") from None
    except OSError as error:
        raise HdcNotFound(f"{command[0]} cannot be run: {error.strerror}. Use the hdc made for this system.") from error


def _toolchains() -> Iterator[Path]:
    for sdk in _sdk_folders():
        for pattern in _TOOLCHAINS:
            # Folders are named after API levels: longest and then highest first is newest first.
            yield from sorted(sdk.glob(pattern), key=lambda path: (len(str(path)), path), reverse=True)


def _sdk_folders() -> list[Path]:
    named = [Path(os.environ[name]) for name in _SDK_VARIABLES if os.environ.get(name)]
    home = Path.home()
    usual = {
        "win32": [
            Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "Huawei/DevEco Studio/sdk"),
            home / "AppData/Local/Huawei/Sdk",
            home / "AppData/Local/OpenHarmony/Sdk",
        ],
        "darwin": [
            Path("/Applications/DevEco-Studio.app/Contents/sdk"),
            home / "Applications/DevEco-Studio.app/Contents/sdk",
            home / "Library/Huawei/Sdk",
            home / "Library/OpenHarmony/Sdk",
        ],
    }
    linux = [Path("/opt/command-line-tools/sdk"), Path("/opt/deveco-studio/sdk")]
    return [*named, *usual.get(sys.platform, linux), home / "command-line-tools/sdk"]
