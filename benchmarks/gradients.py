"""Microseconds a gradient, for eight models at several sizes. Prints a line of JSON for each.

Usage: gradients.py LABEL=PROGRAM...
Each PROGRAM is benchmarks/models.stan, compiled in some environment.
"""

import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "provision/bench/inside"))

from timing import Chain, summary

MODELS = (
    *("bernoulli", "normal", "poisson", "negative binomial", "categorical", "ordered"),
    *("group effects", "Gaussian process"),
)
SIZES = (
    *((rows, 20) for rows in (250_000, 1000, 25_000, 2_500_000)),
    *((rows, columns) for columns in (1, 200) for rows in (1000, 250_000)),
)
SECONDS = 0.2


def measure(programs: dict[str, Path], cases: list[tuple[str, int, int]], folder: Path) -> None:
    """Starting takes longest, so programs start together. Each is then timed alone."""
    runs = []
    for model, rows, columns in cases:
        data = folder / f"{MODELS.index(model)}.json"
        data.write_text(json.dumps({"which": MODELS.index(model) + 1, "n": rows, "k": columns}))
        runs += [
            ({"model": model, "n": rows, "k": columns, "build": label}, program, data)
            for label, program in programs.items()
        ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        chains = list(pool.map(lambda run: Chain(run[1], run[2], seed=1), runs))
    for (case, _, _), chain in zip(runs, chains, strict=True):
        print(json.dumps(case | summary(chain.time(SECONDS))), flush=True)


def main() -> None:
    programs = {
        label: Path(path).resolve() for label, path in (it.split("=") for it in sys.argv[1:])
    }
    with tempfile.TemporaryDirectory() as folder:
        for rows, columns in SIZES:
            measure(programs, [(model, rows, columns) for model in MODELS], Path(folder))


if __name__ == "__main__":
    main()
