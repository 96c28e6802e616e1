"""report.html, in a real browser."""

from urllib.parse import urlparse

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from benchmarks.made_up_runs import entries, run_info, write_journal
from hmbridge_reports.journal import Budget, TestResult
from hmbridge_reports.model import Results
from hmbridge_reports.page import render, turns
from hmbridge_reports.publish import publish, publish_runs
from hmbridge_reports.report import Published
from tests.hmbridge_reports.examples import ERROR, hostile_run, series, stored_run
from tests.tools import require

WIDE, NARROW = 1280, 375


@pytest.fixture(scope="module")
def browser():
    program = require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a folder's report. It may fetch nothing else, log nothing, and never scroll sideways."""
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: request.is_navigation_request() or events.append(request.url))
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(str(event)))

    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        for width in (NARROW, WIDE):
            page.set_viewport_size({"width": width, "height": 720})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_report
    page.close()
    assert events == []


def test_a_passing_run_gives_its_answers_on_the_first_screen(tmp_path, visit):
    publish(write_journal(tmp_path, entries(run_info())))
    page = visit(tmp_path)
    assert page.inner_text("h1").endswith("Passed")
    assert page.locator(".answer strong").all_inner_texts() == [
        "Yes, 2 of 2 checks",
        "No baseline given",
        "Virtual timings only",
    ]
    last_budget = page.locator("#budgets tr").last.bounding_box()
    assert last_budget["y"] + last_budget["height"] < 720
    assert page.locator("svg.distribution").count() == 4
    assert "task SUBMITTED" in page.inner_text("#distributions")


def test_a_failing_build_in_chinese_with_baseline_and_trend(tmp_path, visit):
    nights = [stored_run(tmp_path / f"night {day}", f"1.{day}", day=day, seed=day) for day in (1, 2)]
    failure = TestResult("test_order", "failed", findings=[ERROR], evidence={"recording": "证据 #1.jsonl"})
    last = stored_run(tmp_path / "last", "2.0", day=3, slowed=3, extra=[failure])
    (last / "证据 #1.jsonl").touch()
    _, folder = publish_runs([last, *nights], out=tmp_path / "out", baseline=nights, language="zh")
    page = visit(folder)
    assert page.inner_text("h1").endswith("未通过")
    assert page.locator(".answer strong").all_inner_texts()[:2] == ["否，2 项中 1 项未达标", "是，4 组中 2 组变慢"]
    assert page.locator("svg.history").count() == 4
    assert page.eval_on_selector("#problems a", "link => link.href") == (last / "证据 #1.jsonl").as_uri()

    chart = page.locator("svg.distribution").nth(1)
    baseline, budget, measured = (chart.locator(f".series.serie-{n} path").first.bounding_box() for n in (1, 2, 3))
    assert baseline["height"] > 20
    assert budget["x"] < measured["x"]


def test_hostile_text_stays_text(tmp_path, visit):
    def visited(name, **text):
        publish(hostile_run(tmp_path / name, **text), baseline=[hostile_run(tmp_path / f"{name} base", **text)])
        page = visit(tmp_path / name)
        return page, page.eval_on_selector_all("*", "all => all.map(e => [e.tagName, e.getAttributeNames()])")

    _, harmless_elements = visited("harmless", text="x" * 30)
    page, elements = visited("hostile")
    assert elements == harmless_elements
    assert "<script>alert(1)</script>" in page.inner_text("#findings")
    assert "\u202e" not in page.content()
    links = page.eval_on_selector_all("a", "all => all.map(a => a.href)")
    assert [urlparse(link)[:2] for link in links] == [("file", "")] * 3


def test_the_turns_that_need_attention_are_drawn_first(monkeypatch):
    monkeypatch.setattr(turns, "MAX_CHARTS", 1)
    run = Results(
        verdict="failed",
        series=[series([1], scenario="a"), series([9], scenario="z")],
        budgets=[Budget("total", 50, 5)],
    )
    [shown], omitted = turns.turn_sections(Published(run))
    assert (shown.place.scenario, omitted) == ("z", 1)


@settings(max_examples=40)
@given(st.lists(st.floats(0, 1e9), min_size=2, max_size=5), st.floats(0, 1e9))
def test_any_timings_can_be_drawn(samples_ms, limit_ms):
    run = Results(verdict="passed", series=[series(samples_ms)], budgets=[Budget("total", 95, limit_ms)])
    [turn], _ = turns.turn_sections(Published(run))
    assert "<path" in turn.plots[0].svg
    assert "nan" not in turn.plots[0].svg


def test_a_run_with_nothing_in_it_still_has_a_page():
    assert "Lab fault" in render(Published(Results(verdict="lab-fault", complete=False)))
