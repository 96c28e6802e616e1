"""How far the reported timings are from the agent's own clock readings, over a link that delays by 0 to 40 ms.

The agent reads the phone's clock on entering onData and just before each sendData, and puts both readings in the frame.
The error is the absolute difference between what `Turn` reports and what those readings give.
"""

import json
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np

import hmbridge
from benchmarks.figures import Figure
from tests.rig import Rig

CASES = (
    ("a frame every 5 ms", "paced 10 5 500", 40),
    ("1,000 frames a second", "paced 100 1 500", 25),
    ("200,000-byte frames", "paced 5 5 200000", 25),
)


def _errors(turn: hmbridge.Turn) -> tuple[float, list[float]]:
    results = [json.loads(frame.raw)["result"] for frame in turn.frames]
    first = results[0]["metadata"]
    chunks = [result["metadata"]["sentNs"] / 1e6 for result in results if "artifactUpdate" in result]
    gaps = [later - earlier for earlier, later in pairwise(chunks)]
    first_frame = abs(turn.first_frame_ms - (first["sentNs"] - first["enteredNs"]) / 1e6)
    return first_frame, [abs(ours - own) for ours, own in zip(turn.chunk_gaps_ms, gaps, strict=True)]


def run() -> list[Figure]:
    figures = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Rig(Path(folder), link_delay_ms=(0, 40), seed=1) as rig,
        hmbridge.connect(rig.config) as agents,
    ):
        for label, prompt, count in CASES:
            turns = [agents["faulty-agent"].say(prompt) for _ in range(count + 1)][1:]
            firsts, gaps = zip(*map(_errors, turns), strict=True)
            link = f"the link added up to {max(turn.link_ms for turn in turns):.0f} ms"
            for metric, errors in (("first_frame", firsts), ("chunk_gap", np.concatenate(gaps))):
                p95, detail = float(np.percentile(errors, 95)), f"n = {len(errors):,}; {link}"
                figures.append(Figure(f"Error of {metric} (p95), {label}", p95, "ms", at_most=1, detail=detail))
    return figures
