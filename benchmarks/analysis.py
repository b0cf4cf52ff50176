"""Times a hand-written model's analysis in Python, step by step. It prints a line of JSON.

    stanforge run -- python benchmarks/analysis.py ROWS ITERATIONS     # it needs ArviZ

The model is saved_rows.stan. It is fitted without its generated quantities, which are then timed
alone: a draw costs what 100 further ones add, writing included.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from cmdstanpy import CmdStanModel

_SOURCE = Path(__file__).with_name("saved_rows.stan")
_OPENCL = {"STAN_OPENCL": True}
_FEW, _MORE = 10, 100
figures: dict[str, float] = {}


@contextmanager
def step(name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    figures[name] = round(time.perf_counter() - started, 2)


def time_draws(folder: Path, rows: int) -> None:
    """The first run builds the kernels."""
    (folder / "whole.stan").write_text(_SOURCE.read_text())
    (folder / "data.json").write_text(json.dumps({"N": rows}))
    program = CmdStanModel(stan_file=folder / "whole.stan", cpp_options=_OPENCL).exe_file
    for count in (_FEW, _FEW, _FEW + _MORE):
        method = "sample", "algorithm=fixed_param", "num_warmup=0", f"num_samples={count}"
        with step(str(count)):
            argv = [program, *method, "data", "file=data.json", "random", "seed=1"]
            subprocess.run(argv, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    seconds = figures.pop(str(_FEW + _MORE)) - figures.pop(str(_FEW))
    figures["ms_a_draw"] = round(1000 * seconds / _MORE, 1)


def analyse(folder: Path, rows: int, iterations: int) -> None:
    stanforge = import_module("stanforge")  # which an earlier release lacks

    (folder / "bare.stan").write_text(_SOURCE.read_text().partition("generated quantities")[0])
    with step("compile"):
        model = CmdStanModel(stan_file=folder / "bare.stan", cpp_options=_OPENCL)
    with step("sample"):
        lengths = {"iter_warmup": iterations, "iter_sampling": iterations}
        fit = model.sample({"N": rows}, seed=1, warmup="fast", show_progress=False, **lengths)
    for name in ("psis_loo", "psis_loo_again"):
        with step(name):
            stanforge.psis_loo(model, fit, {"N": rows})
    for name, who in (("own", resource.RUSAGE_SELF), ("programs", resource.RUSAGE_CHILDREN)):
        figures[f"peak_gb_of_{name}"] = round(resource.getrusage(who).ru_maxrss / 1e6, 2)


if __name__ == "__main__":
    size, length = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        if length:  # with 0, an earlier release can run it
            analyse(Path(scratch), size, length)
        time_draws(Path(scratch), size)
    print(json.dumps({"rows": size, "iterations": length} | figures))
