"""`python -m benchmarks [TOPIC...]` prints each figure as a row of a table, and exits 1 if one misses its goal."""

import os
import platform
import subprocess
import sys
from importlib import import_module

from benchmarks.figures import Figure

TOPICS = (
    "turn",
    "timing",
    "relay",
    "startup",
    "scaling",
    "commands",
    "check",
    "lint",
    "report",
    "comparison",
    "hdc",
    "soak",
)


def row(figure: Figure) -> str:
    goal = f"≥ {figure.at_least:g}" if figure.at_least is not None else ""
    goal += f"≤ {figure.at_most:g}" if figure.at_most is not None else ""
    measured = f"{figure.value:.3g}" if abs(figure.value) < 1000 else f"{figure.value:,.0f}"
    missed = "" if figure.met else " **missed**"
    return f"| {figure.name} | {measured} {figure.unit}{missed} | {goal} | {figure.detail} |"


def main(topics: list[str]) -> int:
    if unknown := set(topics) - set(TOPICS):
        sys.exit(f"No such benchmark: {', '.join(unknown)}. Choose from {', '.join(TOPICS)}.")
    if len(topics) == 1:
        figures = import_module(f"benchmarks.{topics[0]}").run()
        print(
            "\n".join(map(row, figures)) or f"| {topics[0]} | not run | | see benchmarks/{topics[0]}.py |", flush=True
        )
        return not all(figure.met for figure in figures)
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Figure | Measured | Goal | Detail |\n|---|---|---|---|", flush=True)
    # A process each, so that one topic's memory and threads do not weigh on the next.
    return max(subprocess.call([sys.executable, "-m", "benchmarks", topic]) for topic in topics or TOPICS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
