"""Compares one generated program after another. The exit status is 1 if any differed."""

import argparse
import itertools
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.generated.builds import limit_memory
from tests.generated.comparing import KINDS, compare


def _work(options: argparse.Namespace, worker: int) -> Counter:
    limit_memory()
    ends = time.monotonic() + 60 * options.minutes
    kind, seeds = KINDS[options.kind], itertools.count(options.seed)
    counts = Counter()
    for seed in itertools.islice(seeds, worker, options.programs, options.jobs):
        if time.monotonic() > ends:
            break
        # One seed in four also tries each short vector as a model would: on the CPU.
        as_a_model_would = seed % 4 == 3 and options.kind == "calls"
        os.environ["STANFORGE_HOST_LIMIT"] = "" if as_a_model_would else "0"
        findings = compare(kind, seed, options.keep, optimised=seed % 8 == 7)
        counts += findings.counts + Counter(differences=len(findings.differences))
        verdict = "no difference" if findings.counts["programs"] else "no CPU build to compare with"
        print("\n".join(findings.differences) or f"seed {seed}: {verdict}", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.generated", description=__doc__)
    parser.add_argument(
        "--kind", choices=KINDS, default="calls", help="vectorised calls, or sums over rows"
    )
    parser.add_argument("--seed", type=int, default=1, help="the first; the others follow on")
    parser.add_argument("--programs", type=int, help="stop after this many")
    parser.add_argument("--minutes", type=float, default=60, help="start none after this long")
    parser.add_argument("--jobs", type=int, default=1, help="how many at once")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that differ")
    parser.add_argument("--show", action="store_true", help="only print the seed's program")
    options = parser.parse_args()
    if options.show:
        print(KINDS[options.kind].generate(options.seed).text)
        return
    with ProcessPoolExecutor(options.jobs) as pool:
        counts = sum(pool.map(_work, [options] * options.jobs, range(options.jobs)), Counter())
    differences = counts.pop("differences", 0)
    counts.setdefault("with a fused kernel", 0)
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    print(f"{differences} differences")
    sys.exit(bool(differences) or not counts["programs"])


if __name__ == "__main__":
    main()
