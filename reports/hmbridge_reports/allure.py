"""The files that give an Allure report its environment, its categories, and the faults of the run as a whole."""

import hashlib
import json
from pathlib import Path
from uuid import uuid4

from hmbridge.text import printable
from hmbridge_reports.journal import TestResult
from hmbridge_reports.model import Provenance
from hmbridge_reports.provenance import properties
from hmbridge_reports.report import Published
from hmbridge_reports.run_faults import run_faults

FOLDER = "allure-results"

# allure-pytest starts a message with the error's class.
_LIMIT = r"hmbridge\.errors\.HarnessLimit|hmbridge\.relay\.refusals\.NotRunning"
_AGENT = r"hmbridge\.errors\.AgentFault|AssertionError|agent fault:"
_LAB = rf"(?!{_LIMIT}|{_AGENT})hmbridge\.|hdc_wrappers\.|lab fault:"
_STATUSES = {
    "failed": ("failed", "agent fault: "),
    "lab-fault": ("broken", "lab fault: "),
    "not-exercised": ("skipped", ""),
}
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


def write_allure_faults(report: Published, run_dir: Path) -> None:
    for result in map(_result, run_faults(report)):
        (run_dir / FOLDER / f"{result['uuid']}-result.json").write_text(json.dumps(result), encoding="ascii")


def _result(fault: TestResult) -> dict[str, object]:
    status, lead = _STATUSES[fault.outcome]
    suite, _, name = fault.id.partition("::")
    return {
        "uuid": str(uuid4()),
        "historyId": hashlib.sha256(f"{fault.id} {fault.device}".encode(errors="replace")).hexdigest(),
        "name": printable(name),
        "status": status,
        "statusDetails": {"message": printable(lead + fault.message)},
        "labels": [{"name": "parentSuite", "value": suite}],
    }
