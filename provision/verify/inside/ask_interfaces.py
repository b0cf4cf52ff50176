"""A few draws through one of Stan's interfaces. Runs inside the environment."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import cmdstanpy
from agreement import worst_error
from answering import answer
from ask_stan import simulated
from programs import BUILDS, logged_launches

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
        script = [f"{sys.prefix}/bin/Rscript", "--vanilla", "ask_interfaces.R"]
        settings = (interface, opencl, out, _DRAWS, _STEP, _DEPTH)
        subprocess.run([*script, *map(str, settings)], check=True)


def both_ways(interface: str) -> dict[str, object]:
    cmdstanpy.write_stan_json("data.json", simulated("logistic"))
    found: dict[str, object] = {}
    draws = {}
    for build in BUILDS:
        out = Path(f"{interface}-{build}")
        out.mkdir()
        with logged_launches() as launched:
            _sample(interface, build == "opencl", out)
            launches = len(launched())
        (table,) = (path for path in out.glob("*.csv") if "profile" not in path.name)
        lines = table.read_text().splitlines()
        rows = list(csv.DictReader(line for line in lines if not line.startswith("#")))
        found[build] = {
            "launches": launches,
            "gradients": sum(int(row["n_leapfrog__"]) for row in rows),
        }
        draws[build] = [float(value) for row in rows for value in row.values()]
    return found | {"error": worst_error(draws["opencl"], draws["cpu"])}


if __name__ == "__main__":
    answer(both_ways)
