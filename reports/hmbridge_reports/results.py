"""Loading, saving and merging the results of runs."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from hmbridge.errors import UsageError
from hmbridge.files import read_text
from hmbridge_reports.folding import fold_entries, pool_results
from hmbridge_reports.journal import check_format, encode, journal_files, read_journal
from hmbridge_reports.model import Provenance, Results, Series
from hmbridge_reports.provenance import moment
from hmbridge_reports.words import Words

__all__ = [
    "FILE",
    "Results",
    "Series",
    "build_of",
    "check_alike",
    "fold",
    "is_run",
    "load",
    "merge",
    "read_results",
    "save",
]

FILE = "results.json"
MAX_BYTES = 64 << 20  # about seven million samples


class _Versioned(msgspec.Struct):
    format: int


def is_run(folder: Path) -> bool:
    return (folder / FILE).is_file() or bool(journal_files(folder))


def load(run_dir: Path) -> Results:
    """Read results.json, or the journal of a run that did not get to write it."""
    if not (run_dir / FILE).is_file():
        return fold(run_dir)
    results = read_results(run_dir / FILE)
    # A report made while the run was going on stored less than the journal holds now.
    return fold(run_dir) if not results.complete and journal_files(run_dir) else results


def read_results(path: Path) -> Results:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES >> 20} MB. Check that it is the right file.")
    text = read_text(path, size)
    try:
        check_format(msgspec.json.decode(text, type=_Versioned).format, path)
        return msgspec.json.decode(text, type=Results)
    except msgspec.ValidationError as error:
        raise UsageError(
            f"{path} does not hold hmbridge's results: {error}. Check that it is the right file."
        ) from None
    except (msgspec.DecodeError, RecursionError) as error:
        remedy = "Move it away, and the journal is read instead" if journal_files(path.parent) else "Copy it again"
        raise UsageError(f"{path} is cut short or damaged: {error}. {remedy}.") from None


def fold(run_dir: Path) -> Results:
    files = journal_files(run_dir)
    if not files:
        raise UsageError(f"{run_dir} holds no {FILE} and no journal. Give the folder that a run wrote (its --out).")
    return fold_entries(entry for file in files for entry in read_journal(file))


def save(results: Results, run_dir: Path) -> None:
    run_dir.mkdir(parents=True, exist_ok=True)
    # A kill must not leave half a file in front of a whole journal.
    draft = run_dir / f"{FILE}.part"
    draft.write_bytes(encode(results) + b"\n")
    draft.replace(run_dir / FILE)


def merge(runs: Sequence[Results]) -> Results:
    """Join the runs of one build, such as those of a lab's several hosts."""
    check_alike(runs)
    if len({build_of(run) for run in runs} - {None}) > 1:
        raise UsageError("These runs tested different builds, so they cannot be merged. Give runs of one build.")
    if len(runs) == 1:
        return runs[0]
    return pool_results(sorted(runs, key=lambda run: (moment(run.provenance.started), run.provenance.run_ids)))


def build_of(run: Results) -> frozenset[tuple[str, str]] | None:
    """None for a run that ended before it knew its app or measured anything."""
    if not run.provenance.apps and not run.series:
        return None
    return frozenset((app.bundle, app.sha256 or app.version) for app in run.provenance.apps)


def check_alike(runs: Sequence[Results]) -> None:
    """Refuse runs whose timings do not measure the same thing."""
    # A run that died before it reached a phone may not know what it was going to test.
    known: list[Provenance] = [run.provenance for run in runs if run.series or run.provenance.mode]
    if len({one.virtual for one in known}) > 1:
        raise UsageError(f"These runs mix virtual and real phones. {Words()('virtual_warning')} Give runs of one kind.")
    modes = sorted({one.mode for one in known if one.mode})
    if len(modes) > 1:
        raise UsageError(
            f"These runs used different modes ({', '.join(modes)}), which time different paths. Give runs of one mode."
        )
