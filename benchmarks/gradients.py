"""Microseconds a gradient, for eight models at several sizes. Prints a line of JSON for each.

Each PROGRAM is benchmarks/models.stan, compiled in some environment. Run this under
`stanforge run`, or with PYTHONPATH=inside/python.
"""

import argparse
import json
import os
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from stanforge_inside.answers import RefusedError
from stanforge_inside.probes.timing import Chain

MODELS = (
    *("bernoulli", "normal", "poisson", "negative binomial", "categorical", "ordered"),
    *("group effects", "Gaussian process"),
)
OUTCOMES = dict.fromkeys(MODELS[2:6], (1, 2, 3, 4))
SIZES = (
    *((rows, 20) for rows in (250_000, 1000, 25_000, 2_500_000)),
    *((rows, columns) for columns in (1, 200) for rows in (1000, 250_000, 2_500_000)),
)
SECONDS = 0.2
CELLS_AT_ONCE = 10**9  # 8 GB of predictors for each build


def measure(programs: dict[str, Path], cases: list[tuple[str, int, int]], folder: Path) -> None:
    """Starting takes longest, so programs start together. Each is then timed alone."""
    runs = []
    for model, rows, columns in cases:
        data = folder / f"{MODELS.index(model)}.json"
        y = random.Random(1).choices(OUTCOMES.get(model, (0, 1)), k=rows)
        which = MODELS.index(model) + 1
        data.write_text(json.dumps({"which": which, "n": rows, "k": columns, "y": y}))
        runs += [
            ({"model": model, "n": rows, "k": columns, "build": label}, program, data)
            for label, program in programs.items()
        ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        chains = [pool.submit(Chain, program, data) for _, program, data in runs]
    for (case, _, _), chain in zip(runs, chains, strict=True):
        try:
            print(json.dumps(case | vars(chain.result().time(SECONDS))), flush=True)
        except RefusedError as error:
            print(json.dumps(case | {"failure": str(error).splitlines()[-1]}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", metavar="LABEL=PROGRAM")
    parser.add_argument("--size", nargs=2, type=int, action="append", metavar=("N", "K"))
    given = parser.parse_args()
    programs = {
        label: Path(path).resolve() for label, path in (it.split("=") for it in given.programs)
    }
    with tempfile.TemporaryDirectory() as folder:
        for rows, columns in given.size or SIZES:
            cases = [(model, rows, columns) for model in MODELS]
            together = max(1, CELLS_AT_ONCE // (rows * columns))
            for first in range(0, len(cases), together):
                measure(programs, cases[first : first + together], Path(folder))


if __name__ == "__main__":
    main()
