"""Measurements of one build of one model. Runs inside the environment."""

import csv
import functools
import json
import os
import shutil
import subprocess
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np
from answering import answer
from programs import logged_launches, prepare_cmdstan, program_path
from timing import Chain, RefusedError, command, complaint, summary

_MODEL = "source0"
_SEED = 1


def _with_refusal(question: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
    @functools.wraps(question)
    def asked(*arguments: str) -> dict[str, Any]:
        try:
            return question(*arguments)
        except RefusedError as error:
            return {"refusal": str(error)}

    return asked


def simulate(path: str, rows: str, columns: str) -> dict[str, Any]:
    """Data for the reference model."""
    random = np.random.default_rng(_SEED)
    x = random.standard_normal((int(rows), int(columns))).round(6)
    y = random.logistic(size=len(x)) < 1 + 3 * x[:, 0] - 2 * x[:, 1]
    data = {"n": len(x), "k": int(columns), "X": x.tolist(), "y": y.astype(int).tolist()}
    Path(path).write_text(json.dumps(data))
    return {}


@_with_refusal
def compile_(build: str) -> dict[str, Any]:
    Path(build).mkdir(exist_ok=True)
    for source in Path().glob("source*.stan"):
        shutil.copy(source, build)
    stanc = [f"{os.environ['CMDSTAN']}/bin/stanc", "--include-paths=.", f"{_MODEL}.stan"]
    checked = subprocess.run(stanc, capture_output=True, text=True, errors="replace", check=False)
    if checked.returncode:
        raise RefusedError(complaint(checked.stdout, checked.stderr, checked.returncode))
    prepare_cmdstan()
    opencl = build == "opencl"
    started = time.monotonic()
    cmdstanpy.CmdStanModel(
        stan_file=f"{build}/{_MODEL}.stan",
        # A new flag gets past the cache of compiled models.
        cpp_options={"STAN_OPENCL": opencl or "", "CXXFLAGS_PROGRAM": f"-D_{uuid.uuid4().hex}"},
        # Without this, stock CmdStan names the device and launches nothing.
        stanc_options={"use-opencl": True} if opencl else {},
    )
    return {"seconds": time.monotonic() - started}


@_with_refusal
def evaluate(build: str, data: str) -> dict[str, Any]:
    """The log density and gradient at the starting point that the seed gives every build."""
    files = (f"file={os.devnull}", "diagnostic_file=point.csv", "sig_figs=18")
    argv = command(program_path(_MODEL, build), Path(data), _SEED, 1, *files)
    with logged_launches() as launched:
        run = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False)
        launches = len(launched())
    if run.returncode:
        raise RefusedError(complaint(run.stdout, run.stderr, run.returncode))
    with Path("point.csv").open(errors="replace") as file:
        names, numbers = csv.reader(line for line in file if line.strip() and line[0] != "#")
    # After the sampler's columns come the point, the momentum and the gradient.
    parameters = sum(not name.endswith("__") for name in names) // 3
    if not parameters:
        raise RefusedError("The model has no parameters, and so no gradient.")
    kept = [numbers[0], *numbers[-parameters:]]
    return {"numbers": [float(number) for number in kept], "launches": launches}


@_with_refusal
def time_(build: str, data: str, seconds: str) -> dict[str, Any]:
    return summary(Chain(program_path(_MODEL, build), Path(data), _SEED).time(float(seconds)))


@_with_refusal
def fit(build: str, data: str, chains: str, iterations: str, seconds: str) -> dict[str, Any]:
    """A whole run, started as users start it. The answer is empty if time ran out."""
    model = cmdstanpy.CmdStanModel(exe_file=program_path(_MODEL, build))
    started = time.monotonic()
    try:
        draws = model.sample(
            data,
            seed=_SEED,
            chains=int(chains),
            parallel_chains=int(chains),
            iter_warmup=int(iterations),
            iter_sampling=int(iterations),
            show_progress=False,
            timeout=float(seconds),
        )
    except TimeoutError:
        return {}
    except RuntimeError as error:
        raise RefusedError(str(error)) from error
    wall = time.monotonic() - started
    return {"seconds": wall, "ess": float(np.nan_to_num(draws.summary()["ESS_bulk"].min()))}


if __name__ == "__main__":
    answer(simulate, compile_, evaluate, time_, fit)
