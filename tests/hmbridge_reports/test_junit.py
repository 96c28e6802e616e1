from xml.etree import ElementTree

import pytest

from hmbridge_reports.comparison import compare
from hmbridge_reports.folding import fold_entries
from hmbridge_reports.journal import Budget, Note, RunFinding, TestResult
from hmbridge_reports.junit import write_junit
from hmbridge_reports.model import Results
from hmbridge_reports.report import Published
from hmbridge_reports.results import merge
from tests.hmbridge_reports.examples import ERROR, finished, sample

PASSED = TestResult("t", "passed", "A")
TIGHT = [Budget("total", 50, 1)]


@pytest.fixture
def suite(tmp_path):
    def written(report):
        write_junit(report, tmp_path / "junit.xml")
        return ElementTree.parse(tmp_path / "junit.xml").find("testsuite")

    return written


def properties(element):
    return {one.get("name"): one.get("value") for one in element.findall("properties/property")}


def test_a_case_has_pytests_name_its_phone_and_its_timings(suite):
    test = TestResult("suites/test_x.py::TestY::test_z[a::b/c]", "passed", "A", 1.5)
    found = suite(Published(finished(test, sample(10, test=test.id), sample(20, test=test.id), mode="hosted")))
    [case] = found.findall("testcase")
    assert case.attrib == {"classname": "suites.test_x.TestY", "name": "test_z[a::b/c]", "time": "1.500"}
    assert properties(case) == {
        "device": "A",
        "ride.book.1.total.p50_ms": "15.0",
        "ride.book.1.total.p95_ms": "19.5",
        "ride.book.1.total.samples": "2",
    }
    assert properties(found)["mode"] == "hosted"


@pytest.mark.parametrize(
    ("results", "counts"),
    [
        (finished(PASSED, TestResult("s", "not-exercised")), "0 0 1"),
        (finished(TestResult("t", "failed", message=str(ERROR), findings=[ERROR])), "1 0 0"),
        (finished(TestResult("t", "lab-fault")), "0 1 0"),
        (finished(PASSED, RunFinding(ERROR)), "1 0 0"),
        (finished(PASSED, sample(test="t"), budgets=TIGHT), "1 0 0"),
        (finished(TestResult("t", "failed", "A"), sample(test="t"), budgets=TIGHT), "1 0 0"),
        (finished(PASSED, budgets=TIGHT), "0 0 1"),
        (finished(PASSED, budgets=TIGHT, budgets_due=True), "1 0 0"),
        (finished(PASSED, Note("too few phones", lab_fault=True)), "0 1 0"),
        (fold_entries([PASSED]), "0 1 0"),
        (Results(verdict="failed"), "1 0 0"),
    ],
)
def test_each_fault_shows_once_as_a_failure_or_an_error(suite, results, counts):
    found = suite(Published(results))
    assert " ".join(found.get(name) for name in ("failures", "errors", "skipped")) == counts
    assert " ".join(str(len(found.findall(f"*/{tag}"))) for tag in ("failure", "error", "skipped")) == counts


def test_slower_is_a_failure(suite):
    before, after = (finished(*[sample(ms)] * 30) for ms in (100, 200))
    assert "from 100 to 200 ms" in suite(Published(after, compare([before], after))).find("*/failure").text


def test_the_same_test_from_two_hosts_gets_two_names(suite):
    merged = merge([finished(PASSED), finished(TestResult("t", "passed", "B"))])
    assert [case.get("name") for case in suite(Published(merged)).iter("testcase")] == ["t on A", "t on B"]
