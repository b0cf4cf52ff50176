"""Fits with a process for each chain, as cmdstanr and cmdstanpy do."""

import hashlib
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from stanforge_inside.probes.timing import threads_for

from ..multilevel.report import Result
from ..multilevel.simulation import Reals
from ..multilevel.stan_timing import time_program
from .fit import CHAINS, Job, summary

_SWITCHES = {"cpu": "STAN_OPENCL=false", "threads": "STAN_THREADS=true"}


@contextmanager
def _compiled(label: str, prefix: Path, job: Job) -> Iterator[tuple[Path, float]]:
    """The program, in a folder of its own, and the seconds it took. -B passes the cache by."""
    name = job.data.stem + "_threads" * (label == "threads")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(job.data.with_name(f"{name}.stan"), folder)
        program, switch = Path(folder, name), _SWITCHES.get(label, "STAN_OPENCL=true")
        argv = [f"{prefix}/bin/make", "-sB", "-C", f"{prefix}/bin/cmdstan", str(program), switch]
        started = time.perf_counter()
        subprocess.run(argv, stdout=subprocess.DEVNULL, check=True)
        yield program, time.perf_counter() - started


def _sample(program: Path, job: Job, output: Path) -> None:
    """Warm-up is saved, so that its gradients can be counted. No kernel is in a cache yet."""
    lengths = f"num_warmup={job.iterations}", f"num_samples={job.iterations}", "save_warmup=1"
    inputs = "data", f"file={job.data}", "random", f"seed={job.seed}", f"id={output.stem}"
    argv = [str(program), "sample", *lengths, *inputs, "output", f"file={output}"]
    empty = {name: f"{program.parent}/{name}" for name in ("POCL_CACHE_DIR", "CUDA_CACHE_PATH")}
    done = subprocess.run(argv, env=os.environ | empty, capture_output=True, text=True, check=False)
    if done.returncode or "stanforge:" in done.stderr:
        raise SystemExit(f"{program} failed, or was not fused:\n{done.stderr[-2000:]}")


def _read(output: Path, variables: set[str], skipped: int = 0) -> Reals:
    header, *lines = (it for it in output.read_text().splitlines() if not it.startswith("#"))
    names = header.split(",")
    columns = [at for at, name in enumerate(names) if name.partition(".")[0] in variables]
    return np.loadtxt(lines[skipped:], delimiter=",", usecols=columns)


def fit(label: str, prefix: Path, job: Job) -> tuple[Result, int]:
    """Also gives the longest chain's steps."""
    with _compiled(label, prefix, job) as (program, compiling), ThreadPoolExecutor(CHAINS) as pool:
        outputs = [program.with_name(f"{1 + chain}.csv") for chain in range(CHAINS)]
        started = time.perf_counter()
        list(pool.map(partial(_sample, program, job), outputs))
        sampling = time.perf_counter() - started
        draws = np.stack([_read(each, set(job.parameters), job.iterations) for each in outputs])
        seconds = compiling + time.perf_counter() - started
        gradients = [int(_read(each, {"n_leapfrog__"}).sum()) for each in outputs]
    more: Result = {
        "compiling": round(compiling, 1),
        "sampling": round(sampling, 1),
        "gradients": gradients,
        "draws": hashlib.sha256(draws.tobytes()).hexdigest()[:12],
    }
    return summary(seconds, draws) | more, max(gradients)


def project(label: str, prefix: Path, job: Job, gradients: int) -> Result:
    """For a build that would take too long: its time for a gradient, with all chains at once."""
    threads = threads_for(label, CHAINS)
    with _compiled(label, prefix, job) as (program, compiling), ThreadPoolExecutor(CHAINS) as pool:
        timed = list(pool.map(lambda _: time_program(program, job.inputs, threads), range(CHAINS)))
    if failed := [each for each in timed if "failure" in each]:
        raise SystemExit(f"{program} failed: {failed[0]}")
    microseconds = statistics.median(float(str(each["median"])) for each in timed)
    return {
        "seconds": round(compiling + microseconds * gradients / 1e6),
        "compiling": round(compiling, 1),
        "projected_from": round(microseconds),
        "threads": threads,
    }
