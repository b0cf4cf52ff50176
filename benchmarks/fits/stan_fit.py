"""Fits with a process for each chain, as cmdstanr and cmdstanpy do."""

import hashlib
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from stanforge_inside.probes.timing import threads_for

from ..multilevel.report import Result
from ..multilevel.simulation import Reals
from ..multilevel.stan_timing import time_program
from .fit import CHAINS, Job, summary


def _sample(program: Path, job: Job, output: Path) -> None:
    """Warm-up is saved, so that its gradients can be counted."""
    lengths = f"num_warmup={job.iterations}", f"num_samples={job.iterations}", "save_warmup=1"
    inputs = "data", f"file={job.data}", "random", f"seed={job.seed}", f"id={output.stem}"
    argv = [str(program), "sample", *lengths, *inputs, "output", f"file={output}"]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    if done.returncode or "stanforge:" in done.stderr:
        raise SystemExit(f"{program} failed, or was not fused:\n{done.stderr[-2000:]}")


def _read(job: Job, output: Path) -> Reals:
    """Each iteration's gradients, and then its parameters."""
    header, *lines = (it for it in output.read_text().splitlines() if not it.startswith("#"))
    names, wanted = header.split(","), {"n_leapfrog__", *job.parameters}
    columns = [at for at, name in enumerate(names) if name.partition(".")[0] in wanted]
    return np.loadtxt(lines, delimiter=",", usecols=columns)


def fit(program: Path, job: Job) -> tuple[Result, int]:
    """Timed from the start of the processes to their end. Also gives the longest chain's steps."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(CHAINS) as pool:
        outputs = [Path(folder, f"{1 + chain}.csv") for chain in range(CHAINS)]
        started = time.perf_counter()
        list(pool.map(partial(_sample, program, job), outputs))
        seconds = time.perf_counter() - started
        found = np.stack([_read(job, output) for output in outputs])
    gradients = [int(each) for each in found[:, :, 0].sum(axis=1)]
    more = {"gradients": gradients, "draws": hashlib.sha256(found.tobytes()).hexdigest()[:12]}
    return summary(seconds, found[:, job.iterations :, 1:]) | more, max(gradients)


def project(program: Path, job: Job, gradients: int, build: str) -> Result:
    """For a build that would take too long: its time for a gradient, with all chains at once."""
    threads = threads_for(build, CHAINS)
    with ThreadPoolExecutor(CHAINS) as pool:
        timed = list(pool.map(lambda _: time_program(program, job.inputs, threads), range(CHAINS)))
    if failed := [each for each in timed if "failure" in each]:
        raise SystemExit(f"{program} failed: {failed[0]}")
    microseconds = statistics.median(float(str(each["median"])) for each in timed)
    seconds = round(microseconds * gradients / 1e6)
    return {"seconds": seconds, "projected_from": round(microseconds), "threads": threads}
