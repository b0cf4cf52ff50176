"""Microseconds a gradient, for brms's multilevel models. Prints a line of JSON for each.

    PYTHONPATH=inside/python python -m benchmarks.multilevel.gradients cpu=FOLDER nvidia=FOLDER

Each FOLDER holds the programs that programs.R writes, compiled in some environment and named
for their models. Those labelled `cpu` are timed side by side, and every other one alone.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from .options import arguments_for, design_of, labelled_path, make_parser
from .report import report
from .simulation import Design
from .stan_json import write_inputs
from .stan_timing import time_program

# Two hardware threads may share a core.
SIDE_BY_SIDE = max(1, len(os.sched_getaffinity(0)) // 2)


def measure(builds: dict[str, Path], models: list[str], design: Design, folder: Path) -> bool:
    """Says whether every program ran."""
    # Linux counts a parent's peak memory in its child's, so this process must stay small.
    with ProcessPoolExecutor(min(SIDE_BY_SIDE, len(models))) as writers:
        inputs = list(writers.map(partial(write_inputs, design=design, folder=folder), models))
    ran = True
    for label, programs in builds.items():
        with ThreadPoolExecutor(SIDE_BY_SIDE if label == "cpu" else 1) as pool:
            results = pool.map(time_program, [programs / model for model in models], inputs)
            for model, result in zip(models, results, strict=True):
                report(model, label, design, result)
                ran &= "failure" not in result
    return ran


def measure_numpyro(models: list[str], design: Design) -> bool:
    peer = [sys.executable, "-m", f"{__package__}.numpyro_peer", *arguments_for(design, models)]
    return subprocess.run(peer, check=False).returncode == 0


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("builds", nargs="*", type=labelled_path, metavar="LABEL=FOLDER")
    parser.add_argument("--numpyro", action="store_true", help="time NumPyro too, last")
    given = parser.parse_intermixed_args()
    builds, design = dict(given.builds), design_of(given)
    if not builds and not given.numpyro:
        parser.error("nothing to time: give a LABEL=FOLDER, or --numpyro")
    for program in (folder / model for folder in builds.values() for model in given.models):
        if not (program.is_file() and os.access(program, os.X_OK)):
            parser.error(f"{program} is not a program: compile it, or leave it out of --models")
    with tempfile.TemporaryDirectory() as scratch:
        ran = not builds or measure(builds, given.models, design, Path(scratch))
    if given.numpyro:
        ran &= measure_numpyro(given.models, design)
    sys.exit(not ran)


if __name__ == "__main__":
    main()
