"""junit.xml. A CI system shows it red exactly when the run's exit status is not 0.

An agent's fault is a failure, a lab fault an error, and a test that was not exercised is skipped.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from hmbridge.text import excerpt, printable
from hmbridge_reports.journal import TestResult
from hmbridge_reports.model import Series
from hmbridge_reports.percentiles import percentile_of
from hmbridge_reports.provenance import properties
from hmbridge_reports.report import Published
from hmbridge_reports.run_faults import run_faults

_TAGS = {"failed": "failure", "lab-fault": "error", "not-exercised": "skipped"}
_MAX_MESSAGE = 50_000


def write_junit(report: Published, path: Path) -> None:
    results = report.results
    cases = [*results.tests, *run_faults(report)]
    if report.exit_status and not any(case.outcome in ("failed", "lab-fault") for case in cases):
        cases.append(TestResult("hmbridge::verdict", results.verdict, message=f"The verdict is {results.verdict}."))
    outcomes, repeats = Counter(case.outcome for case in cases), Counter(case.id for case in cases)
    root = Element("testsuites", name="hmbridge")
    suite = _add(
        root,
        "testsuite",
        name="hmbridge",
        tests=len(cases),
        failures=outcomes["failed"],
        errors=outcomes["lab-fault"],
        skipped=outcomes["not-exercised"],
        time=f"{sum(case.duration_s for case in cases):.3f}",
        timestamp=results.provenance.started,
        hostname=", ".join(results.provenance.hosts),
    )
    _add_properties(suite, properties(results.provenance))
    measured: dict[tuple[str, str], list[Series]] = {}
    for series in results.series:
        for test in series.tests:
            measured.setdefault((test, series.device), []).append(series)
    for case in cases:
        _add_case(suite, case, measured.get((case.id, case.device), ()), name_phone=repeats[case.id] > 1)
    indent(root)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _add_case(suite: Element, test: TestResult, measured: Sequence[Series], *, name_phone: bool) -> None:
    """Named as pytest would name it. CI systems fold cases of one name, so merged hosts' copies name their phone."""
    address, bracket, parameters = test.id.partition("[")
    *scopes, name = address.split("::")
    classname = ".".join(scope.removesuffix(".py").replace("/", ".") for scope in scopes)
    name += bracket + parameters + (f" on {test.device}" if name_phone and test.device else "")
    case = _add(suite, "testcase", classname=classname, name=name, time=f"{test.duration_s:.3f}")
    attempt = test.attempt if test.attempt > 1 else None
    _add_properties(case, {"device": test.device, "attempt": attempt, **dict(_timings(measured))})
    if tag := _TAGS.get(test.outcome):
        first_line = excerpt(test.message.partition("\n")[0], 300)
        _add(case, tag, message=first_line).text = printable(test.message[:_MAX_MESSAGE])


def _timings(measured: Sequence[Series]) -> Iterator[tuple[str, object]]:
    for series in measured:
        name = f"{series.agent}.{series.scenario}.{series.turn}.{series.metric}"
        for percentile in (50, 95):
            if (ms := percentile_of(series.samples_ms, percentile)) is not None:
                yield f"{name}.p{percentile}_ms", round(ms, 3)
        yield f"{name}.samples", len(series.samples_ms)
        yield f"{name}.failures", series.failures or None


def _add_properties(parent: Element, values: Mapping[str, object]) -> None:
    if known := {name: value for name, value in values.items() if value not in (None, "")}:
        element = SubElement(parent, "properties")
        for name, value in known.items():
            _add(element, "property", name=name, value=value)


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: printable(str(value)) for name, value in attributes.items() if value != ""})
