"""Compares the CPU and OpenCL builds of each NAME.stan in a folder, on its NAME.json.

It runs in an environment. The exit status is 1 if a model differs or builds only for the CPU, or
if none could be compared.
"""

import argparse
import csv
import os
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from tests.corpus.comparing import FAILURES, compare


def _tiers(folder: Path) -> dict[str, str]:
    index = folder / "index.tsv"
    rows = csv.DictReader(index.read_text().splitlines() if index.exists() else [], delimiter="\t")
    return {row["model"]: f"tier {row['tier']}" for row in rows}


def _summary(counts: Counter) -> str:
    return f"{counts.total()} models: " + ", ".join(f"{n} {v}" for v, n in sorted(counts.items()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.corpus", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"], help="only these names, as globs")
    parser.add_argument("--jobs", type=int, default=1, help="how many at once")
    parser.add_argument("--flag", default="--O0", help="for stanc, as in --flag=--O1")
    parser.add_argument("--optimised", action="store_true", help="compile the C++ as users do")
    options = parser.parse_intermixed_args()
    models = sorted({m for each in options.patterns for m in options.folder.glob(f"{each}.stan")})
    if not models:
        parser.error(f"{options.folder} has no such model.")
    os.environ.setdefault("STANFORGE_HOST_LIMIT", "0")
    tiers, width = _tiers(options.folder), max(len(model.stem) for model in models)
    counts, by_tier = Counter(), defaultdict(Counter)
    with ProcessPoolExecutor(options.jobs) as pool:
        started = [pool.submit(compare, model, options.flag, options.optimised) for model in models]
        for result in (each.result() for each in as_completed(started)):
            counts[result.verdict] += 1
            columns = [result.name.ljust(width), result.verdict.ljust(15), result.detail]
            if tier := tiers.get(result.name):
                by_tier[tier][result.verdict] += 1
                columns.insert(1, tier.ljust(10))
            print(*columns, sep="  ", flush=True)
    for tier, within in sorted(by_tier.items()):
        print(f"{tier}, {_summary(within)}")
    print(_summary(counts))
    agreed = counts["fused"] + counts["not fused"]
    sys.exit(any(counts[failure] for failure in FAILURES) or not agreed)


if __name__ == "__main__":
    main()
