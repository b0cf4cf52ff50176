"""Whether a model takes its data."""

import subprocess
from pathlib import Path

import cmdstanpy

from ..answers import RefusedError
from .programs import prepare_cmdstan
from .timing import MODEL, complaint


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
