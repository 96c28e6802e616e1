"""An app's crash and freeze reports."""

import re
import tempfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hdc_wrappers.apps import check_bundle
from hdc_wrappers.errors import CommandFailed
lazy from hdc_wrappers.device import Device

_FOLDER = "/data/log/faultlog/faultlogger"
_NAME = re.compile(r"[a-z]+-(?P<bundle>[\w.]+)(?:[:_]\S*)?-\d+-(?P<time>\d{14})\d*(?:\.log)?", re.ASCII)


@dataclass(frozen=True)
class CrashLog:
    name: str  # such as jscrash-com.example.app-20020045-20270102141139123.log
    text: str


def crash_logs(device: Device, bundle: str, since: float) -> list[CrashLog]:
    check_bundle(bundle)
    zone = device.shell("date +%z").check().text.strip()
    # hdc's daemon may read the folder and its shell may not list it, so all of it is fetched and the rest thrown away.
    with tempfile.TemporaryDirectory() as scratch:
        try:
            folder = device.pull(_FOLDER, Path(scratch, "logs"))
        except CommandFailed as error:
            if "source folder is empty" in str(error):
                return []
            raise
        times = {path: crash_time(path.name, bundle, zone) for path in folder.iterdir() if path.is_file()}
        recent = sorted((time, path) for path, time in times.items() if time is not None and time >= int(since))
        return [CrashLog(path.name, path.read_text("utf-8", "replace")) for _, path in recent]


def crash_time(name: str, bundle: str, zone: str) -> float | None:
    """When the report of this name was written, or None if it is not about this app. Names are in local time."""
    found = _NAME.fullmatch(name)
    if not found or found["bundle"] != bundle:
        return None
    try:
        return datetime.strptime(found["time"] + zone, "%Y%m%d%H%M%S%z").timestamp()
    except ValueError:
        return None
