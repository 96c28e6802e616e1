"""The files that give an Allure report its environment and its categories."""

import json
from pathlib import Path

from hmbridge_reports.model import Provenance
from hmbridge_reports.provenance import properties

FOLDER = "allure-results"

_LAB = r"hmbridge\.errors\.LabFault|lab fault:|hdc_wrappers\."
_LIMIT = r"hmbridge\.errors\.HarnessLimit"
_AGENT = r"hmbridge\.errors\.AgentFault|AssertionError"
_PATTERNS = {"Agent faults": _AGENT, "Lab faults (not the agent's)": _LAB, "Limits of this mode or phone": _LIMIT}

CATEGORIES = [
    # Allure 2 matches the whole message in Java, and Allure 3 searches it in JavaScript.
    *(
        {"name": name, "matchedStatuses": ["failed", "broken"], "messageRegex": rf"^({start})[\s\S]*"}
        for name, start in _PATTERNS.items()
    ),
    {"name": "Not exercised", "matchedStatuses": ["skipped"]},
]


def write_allure_files(provenance: Provenance, run_dir: Path) -> None:
    folder = run_dir / FOLDER
    folder.mkdir(exist_ok=True)
    # A JSON string's escapes are also those of Java's properties files, and leave only ASCII.
    lines = [f"{name}={json.dumps(value)[1:-1]}\n" for name, value in properties(provenance).items()]
    (folder / "environment.properties").write_text("".join(lines), encoding="ascii")
    (folder / "categories.json").write_text(json.dumps(CATEGORIES, indent=2), encoding="ascii")
