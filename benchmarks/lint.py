"""How long `hmbridge lint` takes on small, large and hostile inputs.

Each figure is the best of three runs of the whole command, start-up included, on files made here and still in the
page cache. The large packages are releases, so all their code is searched for the relay.
"""

import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.stopwatch import hmbridge
from hdc_wrappers.packages import PROFILE_FOLDER
from hmbridge.app.project import MODULE_MANIFEST, read_json5
from hmbridge_virtual import SAMPLE_APP

MB = 1 << 20


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        hap = _large_hap(folder / "large.hap")
        inputs = {
            "the sample project": (SAMPLE_APP, 0),
            "a project with 100 agents": (many_agents(folder / "many"), 0),
            "a 500 MB .hap": (hap, 0),
            "a 500 MB .app": (_app_around(hap), 0),
            "refusing a zip that unpacks to 500 MB of zeros": (_bomb(folder / "bomb.app"), 2),
        }
        return [
            Figure(f"lint: {what}", hmbridge("lint", path, best_of=3, status=status), "s")
            for what, (path, status) in inputs.items()
        ]


def many_agents(root: Path) -> Path:
    shutil.copytree(SAMPLE_APP, root)
    profiles = root / "entry/src/main" / PROFILE_FOLDER
    cards = (profiles / "ride_agent.json").read_text(encoding="utf-8")
    manifest = read_json5(root / "entry" / MODULE_MANIFEST)
    model = manifest["module"]["extensionAbilities"][0]
    manifest["module"]["extensionAbilities"] = agents = []
    for number in range(100):
        (profiles / f"agent{number}.json").write_text(cards.replace("ride-agent", f"a{number}"), encoding="utf-8")
        metadata = [model["metadata"][0] | {"resource": f"$profile:agent{number}"}]
        agents.append(model | {"name": f"Agent{number}", "metadata": metadata})
    (root / "entry" / MODULE_MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    return root


def _large_hap(path: Path) -> Path:
    manifest = {"app": {"bundleName": "org.example.large"}} | read_json5(SAMPLE_APP / "entry" / MODULE_MANIFEST)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("module.json", json.dumps(manifest))
        for profile in (SAMPLE_APP / "entry/src/main" / PROFILE_FOLDER).iterdir():
            archive.write(profile, f"{PROFILE_FOLDER}/{profile.name}")
        archive.writestr("ets/modules.abc", os.urandom(50 * MB))
        picture = os.urandom(MB // 10)
        for number in range(4500):
            archive.writestr(f"resources/rawfile/{number}.png", picture)
    return path


def _app_around(hap: Path) -> Path:
    with zipfile.ZipFile(hap.with_suffix(".app"), "w") as archive:
        archive.write(hap, "entry.hap")
    return hap.with_suffix(".app")


def _bomb(path: Path) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("entry.hap", "w") as entry:
        for _ in range(500):
            entry.write(bytes(MB))
    return path
