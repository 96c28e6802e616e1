from string import Formatter

import pytest

from hmbridge_reports.answers import answers
from hmbridge_reports.folding import fold_entries
from hmbridge_reports.journal import Budget, Note, TestResult
from hmbridge_reports.report import Published
from hmbridge_reports.words import LANGUAGES, number, phrases
from tests.hmbridge_reports.examples import finished, sample

HUNDRED = [sample(ms) for ms in range(100)]


@pytest.mark.parametrize(
    ("budgets", "text", "tone"),
    [
        ([Budget("total", 99, 500)], "Yes, but on few samples", "warn"),
        ([], "No budget set", "plain"),
        ([Budget("total", 95, 500)], "Yes, 1 of 1 checks", "good"),
        ([Budget("total", 95, 500), Budget("total", 50, 5)], "No, 1 of 2 checks failed", "bad"),
        ([Budget("total", 95, 500), Budget("cancel", 50, 5)], "Unknown, 1 of 2 not measured", "warn"),
    ],
)
def test_within_budget(budgets, text, tone):
    answer = answers(Published(finished(*HUNDRED, budgets=budgets)))[0]
    assert (answer.text, answer.tone) == (text, tone)


@pytest.mark.parametrize(
    ("results", "text", "reason"),
    [
        (finished(*HUNDRED, budgets=[Budget("total", 95, 500)]), "Well supported", "100 timings from 1 phone."),
        (finished(*HUNDRED, budgets=[Budget("total", 99, 500)]), "With care", "Too few samples"),
        (finished(*HUNDRED, budgets=[Budget("total", 50, 50)]), "With care", "could reverse 1 close check."),
        (finished(*HUNDRED[:5]), "With care", "1 series with fewer than 72 samples"),
        (finished(*HUNDRED, sample(failed=True)), "With care", "1 failed turn."),
        (finished(*HUNDRED, virtual=True), "Virtual timings only", "100 timings"),
        (finished(*HUNDRED, Note("B was too hot.", lab_fault=True)), "Only part was tested", "B was too hot."),
        (fold_entries(HUNDRED), "Only part was tested", "interrupted or killed"),
        (finished(TestResult("t", "passed")), "Nothing was timed", "0 timings"),
    ],
)
def test_how_far_to_trust_it(results, text, reason):
    answer = answers(Published(results))[2]
    assert answer.text == text
    assert reason in answer.details[0]


def test_each_phrase_takes_the_same_values_in_every_language():
    for key, translations in phrases().items():
        fields = [{field for _, field, _, _ in Formatter().parse(text) if field} for text in translations]
        assert fields == [fields[0]] * len(LANGUAGES), key


@pytest.mark.parametrize(
    ("ms", "text"), [(0.004, "0.00"), (9.996, "10.0"), (41.26, "41.3"), (99.96, "100"), (1234.5, "1,234")]
)
def test_numbers(ms, text):
    assert number(ms) == text
