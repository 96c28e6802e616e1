"""Whether a run is slower than its baseline, per series and overall."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from hmbridge.errors import UsageError
from hmbridge_reports.journal import FORMAT, MAX_MS
from hmbridge_reports.model import Provenance, Results, Series, metric_rank
from hmbridge_reports.results import check_alike
from hmbridge_reports.series import grouped, pool_series
from hmbridge_reports.slowdown import ALPHA, Drift, Scale, Shift, drifts, evidence
from hmbridge_reports.words import Words

Change = Literal["slower", "faster", "same", "inconclusive"]

TOLERANCE_PERCENT = 10.0
FLOOR_MS = 5.0


class Key(NamedTuple):
    """What makes two series the same one. Labs swap handsets, so the serial is no part of it."""

    agent: str
    scenario: str
    turn: int
    model: str
    metric: str

    @classmethod
    def of(cls, series: Series) -> Key:
        return cls(*series.place, series.metric)


class Side(msgspec.Struct):
    runs: int
    samples: int
    failures: int
    p50_ms: float | None
    p95_ms: float | None


class Row(msgspec.Struct, kw_only=True):
    agent: str
    scenario: str
    turn: int
    model: str
    metric: str
    verdict: Change
    reason: Literal["middle", "tail", "failures", "few", "missing", "new", ""] = ""
    baseline: Side | None
    new: Side | None
    # The shift of the middle, with its 90% interval. None where the samples give none.
    change_ms: float | None = None
    change_low_ms: float | None = None
    change_high_ms: float | None = None
    suspect: bool = False  # looks slower or fails more often, whether or not that is shown

    @property
    def key(self) -> Key:
        return Key(self.agent, self.scenario, self.turn, self.model, self.metric)


class Comparison(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    verdict: Change
    virtual: bool
    mode: str
    build: str
    tolerance_percent: float
    floor_ms: float
    baseline_runs: int
    notes: list[str]
    series: list[Row]

    @property
    def exit_status(self) -> int:
        return int(self.verdict == "slower")


def by_model(run: Results) -> dict[Key, Series]:
    """The run's series, pooled over the phones of each model."""
    models = run.provenance.models()
    pooled = pool_series(replace(series, device=models.get(series.device, "")) for series in run.series)
    return {Key.of(series): series for series in pooled if series.samples_ms or series.failures}


def compare(
    baseline: Sequence[Results],
    new: Results,
    *,
    tolerance_percent: float = TOLERANCE_PERCENT,
    floor_ms: float = FLOOR_MS,
    language: str = "en",
) -> Comparison:
    if not (0 < tolerance_percent < math.inf and 0 <= floor_ms <= MAX_MS):
        raise UsageError(f"The tolerance must be a percentage above 0, and the floor from 0 to {MAX_MS:,.0f} ms.")
    check_alike([*baseline, new])
    before = grouped((series for run in baseline for series in by_model(run).values()), Key.of)
    after = by_model(new)
    _check_models({key.model for key in before}, {key.model for key in after})
    rows = _rows(before, after, Scale(tolerance_percent / 100, floor_ms))
    return Comparison(
        verdict=_overall(rows),
        virtual=new.provenance.virtual,
        mode=new.provenance.mode,
        build=Words().build_kind(new.provenance),
        tolerance_percent=tolerance_percent,
        floor_ms=floor_ms,
        baseline_runs=len(baseline),
        notes=list(_notes(baseline, new, rows, Words(language))),
        series=rows,
    )


def _check_models(before: set[str], after: set[str]) -> None:
    if before and after and not before & after:
        old, new = (", ".join(sorted(model or "an unknown model" for model in side)) for side in (before, after))
        raise UsageError(f"The baseline ran on {old} and this run on {new}. Give a baseline from the same model.")


def _rows(before: dict[Key, list[Series]], after: dict[Key, Series], scale: Scale) -> list[Row]:
    shared = [key for key in after if key in before]
    strays = drifts([[scale.values([run]) for run in before[key] if run.samples_ms] for key in shared])
    rows = [
        _judged(key, before[key], after[key], scale, drift, ALPHA / len(shared))
        for key, drift in zip(shared, strays, strict=True)
    ]
    rows += [
        Row(
            **key._asdict(),
            verdict="inconclusive",
            reason="missing" if key in before else "new",
            baseline=_side(before[key]) if key in before else None,
            new=_side([after[key]]) if key in after else None,
        )
        for key in before.keys() ^ after.keys()
    ]
    return sorted(rows, key=lambda row: (row.key[:-1], metric_rank(row.metric)))


def _judged(key: Key, before: list[Series], after: Series, scale: Scale, drift: Drift, alpha: float) -> Row:
    """The answered turns decide, except that turns which now fail can make a series slower."""
    old, new, margin = _side(before), _side([after]), scale.margin
    row = Row(**key._asdict(), verdict="inconclusive", reason="few", baseline=old, new=new)
    row.suspect = fails_more = new.failures * old.samples > old.failures * new.samples
    timed = None
    if old.samples and new.samples:
        base = scale.values(before)
        timed = evidence(base, scale.values([after]), drift, alpha)
        row.suspect |= timed.looks_slower(margin)
        row.change_ms, row.change_low_ms, row.change_high_ms = _in_ms(timed.middle, float(np.median(base)), scale)
        if not row.suspect and (where := timed.faster(margin)):
            row.verdict, row.reason = "faster", where
        elif not row.suspect and timed.same(margin):
            row.verdict, row.reason = "same", ""
        elif math.isfinite(timed.middle.low):
            row.reason = ""
    # A turn that used to time out and now answers slowly is no slowdown, so here the baseline's failures count too.
    ranked = timed
    if old.failures or new.failures:
        all_before, all_after = (scale.values(side, with_failures=True) for side in (before, [after]))
        ranked = evidence(all_before, all_after, drift, alpha)
    if ranked and (where := ranked.slower(margin)):
        row.verdict, row.reason = "slower", where
    if fails_more and not (row.verdict == "slower" and timed and timed.slower(margin)):
        row.reason = "failures"
    return row


def _in_ms(shift: Shift, origin: float, scale: Scale) -> list[float | None]:
    return [round(scale.ms(origin + step) - scale.ms(origin), 3) if math.isfinite(step) else None for step in shift]


def _side(runs: list[Series]) -> Side:
    samples = [ms for series in runs for ms in series.samples_ms]
    p50, p95 = np.percentile(samples, [50, 95]).round(3).tolist() if samples else (None, None)
    return Side(len(runs), len(samples), sum(series.failures for series in runs), p50, p95)


def _overall(rows: list[Row]) -> Change:
    models = {row.model for row in rows if row.new}
    # A model that the lab did not use tonight is pointed out, but a series lost on one that it did use may hide harm.
    rows = [row for row in rows if row.baseline and row.model in models]
    # So is a series that is too short to show anything, such as one cold start, unless it looks slower.
    verdicts = {row.verdict for row in rows if row.reason != "few" or row.suspect}
    if "slower" in verdicts:
        return "slower"
    if "faster" in verdicts and not any(row.reason in ("missing", "failures") or _doubtful(row) for row in rows):
        return "faster"
    return "same" if verdicts == {"same"} else "inconclusive"


def _doubtful(row: Row) -> bool:
    return row.suspect and (row.change_ms is None or row.change_ms > 0)


def _notes(baseline: Sequence[Results], new: Results, rows: list[Row], words: Words) -> Iterator[str]:
    models = {row.model for row in rows if row.baseline and row.new}
    facts: dict[str, Callable[[Provenance], set[str]]] = {
        "changed_os": lambda one: {phone.os_build or "" for phone in one.phones if phone.model in models},
        "changed_build": lambda one: {words.build_kind(one)} if one.apps else set(),
        "changed_dialect": lambda one: {one.dialect},
        "changed_app": lambda one: {app.bundle for app in one.apps},
    }
    for phrase, fact in facts.items():
        before, after = (
            {value for run in baseline for value in fact(run.provenance)} - {""},
            fact(new.provenance) - {""},
        )
        if before and after and before != after:
            yield words(phrase, before=", ".join(sorted(before)), after=", ".join(sorted(after)))
    for reason in ("missing", "new", "few"):
        if count := sum(row.reason == reason for row in rows):
            yield words(f"series_{reason}", count=count)
    if not new.complete or not all(run.complete for run in baseline):
        yield words("compared_incomplete")
