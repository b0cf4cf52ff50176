"""The line of JSON that is printed for a model and a build."""

import json
import statistics
from dataclasses import asdict

from .simulation import Design

Result = dict[str, object]


def summary(microseconds: list[float], peak_kib: int) -> Result:
    """Of the microseconds a gradient in each batch, and the peak of resident memory."""
    return {
        "median": round(statistics.median(microseconds), 1),
        "least": round(min(microseconds), 1),
        "most": round(max(microseconds), 1),
        "peak_mib": round(peak_kib / 1024),
    }


def report(model: str, build: str, design: Design, result: Result) -> None:
    print(json.dumps({"model": model, "build": build} | asdict(design) | result), flush=True)
