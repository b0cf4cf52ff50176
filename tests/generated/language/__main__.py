"""Compares the programs of some seeds. The exit status is 1 if any failed, or none was fused."""

import argparse
import os
import resource
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.generated.builds import limit_memory
from tests.generated.language import costs
from tests.generated.language.comparing import Verdict, compare
from tests.generated.language.constructs import CONSTRUCTS, constructs_of
from tests.generated.language.programs import Program, generate, source

_COMMAND = "python -m tests.generated.language"
# How many programs share a compile. The time of stanc's optimiser grows faster than that number.
_PACKED = {"--O0": 60, "--O1": 20}


def _packs(seeds: range, of_draws: bool) -> Iterator[list[Program]]:
    programs = [generate(each, of_draws) for each in seeds]
    for flag, most in _PACKED.items():
        own = [each for each in programs if each.stanc_flag == flag]
        count = -(-len(own) // most)
        yield from (own[len(own) * n // count : len(own) * (n + 1) // count] for n in range(count))


def _failure(verdict: Verdict, options: argparse.Namespace) -> str:
    program = verdict.program
    return (
        f"seed {program.seed} differs at {program.stanc_flag}: {verdict.difference}\n"
        f"  {program.text}\n"
        f"  To run it alone: {_COMMAND} --seed {program.seed} --programs 1"
        f"{' --thorough' * options.thorough}{' --speed' * options.speed}"
        f"{' --draws' * options.draws}"
    )


def _verdicts(programs: list[Program], thorough: bool, speed: bool) -> list[Verdict]:
    timed = costs.speeds(programs) if speed else []
    return [*compare(programs, thorough), *map(costs.size, programs), *timed]


def main() -> None:
    parser = argparse.ArgumentParser(prog=_COMMAND, description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the first; the others follow on")
    parser.add_argument("--programs", type=int, default=2000, help="how many")
    parser.add_argument(
        "--every",
        type=int,
        default=1,
        help="the step between seeds. Multiples of 3 have dependent loops",
    )
    parser.add_argument("--jobs", type=int, default=1, help="how many compiles at once")
    parser.add_argument(
        "--thorough",
        action="store_true",
        help="compare with a build for the CPU, also with constants and with no gradient",
    )
    parser.add_argument(
        "--speed",
        action="store_true",
        help="also time each against Stan's code, on a quiet machine",
    )
    parser.add_argument("--draws", action="store_true", help="of generated quantities")
    parser.add_argument("--show", action="store_true", help="only print the seed's program")
    options = parser.parse_args()
    if options.show:
        print(source([generate(options.seed, options.draws)]))
        return
    os.environ.update(STANFORGE_SELF_CHECK="0")
    counts, unfused, differences = Counter(), set(CONSTRUCTS), 0
    with ProcessPoolExecutor(options.jobs, initializer=limit_memory) as pool:
        packs = _packs(range(options.seed, 2**31, options.every)[: options.programs], options.draws)
        for verdicts in pool.map(
            partial(_verdicts, thorough=options.thorough, speed=options.speed), packs
        ):
            for each in verdicts:
                counts.update(each.counts)
                unfused -= constructs_of(each.program.text) if each.counts["fused"] else set()
                if each.difference:
                    differences += 1
                    print(_failure(each, options))
            print(f"{counts['programs']} programs so far", flush=True)
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    print(f"constructs in no fused program: {', '.join(sorted(unfused)) or 'none'}")
    print(f"{sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]):.0f} core-seconds")
    print(f"{differences} differences")
    sys.exit(bool(differences) or not counts["fused"])


if __name__ == "__main__":
    main()
