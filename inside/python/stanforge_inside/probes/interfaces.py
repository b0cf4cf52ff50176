"""A few draws through one of Stan's interfaces."""

import csv
import logging
import os
import subprocess
import sys
from pathlib import Path

from ..answers import BothBuilds, Work
from . import unfused
from .agreement import worst_error
from .simulation import write_verify_data

_DRAWS, _STEP, _DEPTH = 5, 0.01, 3


def _make(opencl: bool, out: Path) -> None:
    # make cannot take a space in a target, and this folder's path may have one.
    program = f"/proc/{os.getpid()}/cwd/logistic"
    make = [os.environ["MAKE"], "-C", os.environ["CMDSTAN"], f"STAN_OPENCL={opencl}", program]
    subprocess.run(make, check=True)
    arguments = (
        f"sample num_warmup=0 num_samples={_DRAWS} adapt engaged=0 algorithm=hmc engine=nuts "
        f"max_depth={_DEPTH} stepsize={_STEP} init=0 random seed=1 data file=data.json "
        f"output sig_figs=18 file={out}/draws.csv"
    )
    subprocess.run([program, *arguments.split()], check=True)


def _cmdstanpy(opencl: bool, out: Path) -> None:
    import cmdstanpy  # which is slow, and the other interfaces do without

    cmdstanpy.utils.get_logger().setLevel(logging.ERROR)
    model = cmdstanpy.CmdStanModel(stan_file="logistic.stan", cpp_options={"STAN_OPENCL": opencl})
    model.sample(
        "data.json",
        chains=1,
        seed=1,
        inits=0,
        iter_warmup=0,
        iter_sampling=_DRAWS,
        adapt_engaged=False,
        step_size=_STEP,
        max_treedepth=_DEPTH,
        sig_figs=18,
        output_dir=out,
        show_progress=False,
    )


def _sample(interface: str, opencl: bool, out: Path) -> None:
    if interface == "make":
        _make(opencl, out)
    elif interface == "cmdstanpy":
        _cmdstanpy(opencl, out)
    else:
        script = [f"{sys.prefix}/bin/Rscript", "--vanilla", "interfaces.R"]
        settings = (interface, opencl, out, _DRAWS, _STEP, _DEPTH)
        subprocess.run([*script, *map(str, settings)], check=True)


def _watch(interface: str, build: str) -> tuple[Work, list[float]]:
    out = Path(f"{interface}-{build}")
    out.mkdir()
    with unfused.wanted_launches() as launched:
        _sample(interface, build == "opencl", out)
        launches = len(launched())
    (table,) = (path for path in out.glob("*.csv") if "profile" not in path.name)
    lines = table.read_text().splitlines()
    rows = list(csv.DictReader(line for line in lines if not line.startswith("#")))
    work = Work(launches, sum(int(row["n_leapfrog__"]) for row in rows))
    return work, [float(value) for row in rows for value in row.values()]


def both_builds(interface: str) -> BothBuilds:
    write_verify_data()
    opencl, found = _watch(interface, "opencl")
    cpu, expected = _watch(interface, "cpu")
    return BothBuilds(opencl, cpu, worst_error(found, expected))
