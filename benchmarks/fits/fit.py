"""What is asked of a sampler, and the line of JSON that is printed for its answer."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin

from ..multilevel.report import Result
from ..multilevel.simulation import Reals
from ..multilevel.stan_json import Inputs

CHAINS = 4


@dataclass(frozen=True)
class Job:
    data: Path
    """MODEL.json. The names in MODEL.init.json, beside it, are the parameters."""
    iterations: int
    """Of warm-up, and as many again of sampling."""
    seed: int

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.data, self.data.with_suffix(".init.json"))

    @property
    def parameters(self) -> list[str]:
        return list(json.loads(self.inputs.start.read_text()))


def summary(seconds: float, draws: Reals) -> Result:
    """`draws` is by chain, draw and parameter. A Cholesky factor has elements that never vary."""
    varying = draws[:, :, np.ptp(draws, axis=(0, 1)) > 1e-9]
    sizes = effective_sample_size(varying)
    least = float(sizes[sizes > 0].min())  # draws that alternate strongly come out negative
    return {
        "seconds": round(seconds, 1),
        "least_ess": round(least),
        "least_ess_a_second": round(least / seconds, 2),
        "worst_rhat": round(float(split_gelman_rubin(varying).max()), 3),
    }


def report(job: Job, build: str, result: Result) -> None:
    asked = {"model": job.data.stem, "iterations": job.iterations, "seed": job.seed}
    print(json.dumps(asked | {"build": build} | result), flush=True)
