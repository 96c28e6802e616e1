"""How figures and verdicts are put into words, in each language of words.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from hmbridge.errors import UsageError
lazy from hmbridge_reports.budgets import Judgement
lazy from hmbridge_reports.journal import Budget
lazy from hmbridge_reports.model import Provenance
lazy from hmbridge_reports.percentiles import Estimate

LANGUAGES = ("en", "zh")
NOTHING = "-"
_PLURAL = re.compile(r"\((s)\)")


@cache
def phrases() -> dict[str, list[str]]:
    return tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))


def number(ms: float | None) -> str:
    """Three significant digits, and no more than two decimals."""
    if ms is None:
        return NOTHING
    return f"{ms:,.{0 if abs(ms) >= 99.95 else 1 if abs(ms) >= 9.995 else 2}f}"


class Words:
    def __init__(self, language: str = "en") -> None:
        if language not in LANGUAGES:
            raise UsageError(f"Reports are not written in {language!r}. Choose from: {', '.join(LANGUAGES)}.")
        self.language = language
        self._column = LANGUAGES.index(language)

    def __call__(self, key: str, /, **values: object) -> str:
        phrase = phrases()[key][self._column]
        return _PLURAL.sub("" if values.get("count") == 1 else r"\1", phrase).format(**values)

    def metric(self, name: str) -> str:
        return self(f"metric_{name}") if f"metric_{name}" in phrases() else name

    def meaning(self, metric: str) -> str:
        return self(f"meaning_{metric}") if f"meaning_{metric}" in phrases() else ""

    @staticmethod
    def typeset(text: str) -> str:
        """Phrases keep to ASCII signs, which every console has. A page can do better."""
        return text.replace(" <= ", " ≤ ").replace(" -> ", " → ")

    def omitted(self, count: int, where: str = "report.html") -> list[str]:
        return [self("omitted", count=count, where=where)] if count > 0 else []

    def turn(self, agent: str, scenario: str, turn: int) -> str:
        return " / ".join(filter(None, (agent, scenario, self("turn", number=turn))))

    def build_kind(self, provenance: Provenance) -> str:
        kinds = {app.debug for app in provenance.apps}
        return self("debug" if True in kinds else "release" if kinds == {False} else "build_unknown")

    def setting(self, provenance: Provenance) -> str:
        return self("setting", mode=provenance.mode or self("unknown"), build=self.build_kind(provenance))

    def budget(self, budget: Budget) -> str:
        text = f"{self.metric(budget.metric)} p{budget.percentile:g} <= {budget.limit_ms:,.10g} ms"
        return self("default_budget", budget=text) if budget.default else text

    def interval(self, estimate: Estimate | None) -> str:
        if estimate is None:
            return NOTHING
        if estimate.supported:
            return self("range", low=number(estimate.low_ms), high=number(estimate.high_ms))
        return self("too_few", needed=estimate.needed) if estimate.needed else self("unbounded")

    def status(self, judgement: Judgement) -> str:
        failures = judgement.series.failures if judgement.series else 0
        text = self(f"status_{judgement.status}", count=failures)
        if failures or judgement.estimate is None:
            return text
        if not judgement.estimate.supported:
            return self("few_samples", status=text)
        return self("close_call", status=text) if judgement.close else text

    def brief(self, judgement: Judgement, *, name_phone: bool) -> str:
        budget, series, found = judgement.budget, judgement.series, judgement.estimate
        if series is None or not (found or series.failures):
            return self("brief_unmeasured", budget=self.budget(budget))
        turn = self.turn("", series.scenario, series.turn) + (f", {series.device}" if name_phone else "")
        subject = {"metric": self.metric(budget.metric), "turn": turn}
        if found is None or series.failures:
            return self("brief_failures", **subject, count=series.failures)
        return self("brief_budget", **subject, percentile=budget.percentile, ms=number(found.ms), limit=budget.limit_ms)

    def judgement(self, judgement: Judgement) -> str:
        series, found = judgement.series, judgement.estimate
        parts = [f"{self.budget(judgement.budget)}: {self.status(judgement)}"]
        if found:
            parts.append(self("measured_as", ms=number(found.ms), interval=self.interval(found), count=found.count))
        if series:
            parts.append(f"{self.turn(series.agent, series.scenario, series.turn)}, {series.device}")
        elif judgement.budget.scenario:
            parts.append(judgement.budget.scenario)
        return "; ".join(parts)
