"""samples.csv: a row for each sample, and one for each series that had failed turns."""

import csv
import unicodedata
from pathlib import Path

from hmbridge.text import printable
from hmbridge_reports.model import Results
from hmbridge_reports.words import Words

COLUMNS = ("device", "agent", "scenario", "turn", "metric", "mode", "build", "phone", "ms", "failures")


def write_csv(results: Results, path: Path) -> None:
    provenance = results.provenance
    setting = (provenance.mode, Words().build_kind(provenance), "virtual" if provenance.virtual else "real")
    # Without the BOM, Excel reads Chinese in the ANSI code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for series in results.series:
            names = (series.device, series.agent, series.scenario, str(series.turn), series.metric, *setting)
            cells = [_text(name) for name in names]
            writer.writerows([*cells, ms, ""] for ms in series.samples_ms)
            if series.failures:
                writer.writerow([*cells, "", series.failures])


def _text(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, in full-width signs too, unless a quote comes first."""
    line = printable(text).replace("\n", "\\n").replace("\t", "\\t")
    # Where the list separator is a semicolon, Excel starts a new cell after each one.
    return ";".join(f"'{part}" if _starts_formula(part) else part for part in line.split(";"))


def _starts_formula(text: str) -> bool:
    return unicodedata.normalize("NFKC", text).lstrip(' "').startswith(("=", "+", "-", "@"))
