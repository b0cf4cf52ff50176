"""Whether a model takes its data, and what work they give it."""

import re
import subprocess
from pathlib import Path

import cmdstanpy

from .. import reports
from ..answers import FirstGradient, RefusedError
from .programs import prepare_cmdstan
from .timing import MODEL, SEED, complaint

_UNOPTIMISED = "-O0 -Xclang -fno-validate-pch"
_ONE_STEP = (
    "sample num_warmup=0 num_samples=1 adapt engaged=0 algorithm=hmc engine=nuts max_depth=1 "
    f"stepsize=1e-9 random seed={SEED} output file=step.csv"
)
_RADII = (0, 2, 0.1, 20)  # of the starting points. Stan tries 100 for each but the first
_REJECTION = re.compile(r"Rejecting initial value:\n(?:  Error evaluating.*\n)?(.*)")


def require_read(data: str) -> bool:
    """CmdStan opens its output only once it has the data, and has run `transformed data`."""
    prepare_cmdstan()
    model = cmdstanpy.CmdStanModel(stan_file=f"{MODEL}.stan", cpp_options={"STAN_OPENCL": ""})
    method = ("sample", "algorithm=fixed_param", "num_warmup=0", "num_samples=0")
    argv = [model.exe_file, *method, "data", f"file={data}", "output", "file=read.csv"]
    run = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False)
    if not Path("read.csv").exists():
        raise RefusedError(complaint(run.stdout, run.stderr, run.returncode))
    return True


def first_gradient(data: str) -> FirstGradient:
    """A program counts its work at the first point that it can evaluate."""
    options = {"STAN_OPENCL": True, "CXXFLAGS_PROGRAM": _UNOPTIMISED}
    program = cmdstanpy.CmdStanModel(stan_file=f"{MODEL}.stan", cpp_options=options).exe_file
    rejections: list[str] = []
    for radius in _RADII:
        argv = [program, *_ONE_STEP.split(), f"init={radius}", "data", f"file={data}"]
        run = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False)
        if not run.returncode:
            return FirstGradient(reports.in_file("step.csv"), "the program left no report.")
        if not (found := _REJECTION.findall(run.stdout + run.stderr)):
            raise RefusedError(complaint(run.stdout, run.stderr, run.returncode))
        rejections += map(str.strip, found)
    # A wrong value that is the same at every point is the data's.
    if len(set(rejections)) == 1 and "must be" in rejections[0]:
        raise RefusedError(rejections[0])
    return FirstGradient("", f"Stan rejected every starting point. {rejections[-1]}")
