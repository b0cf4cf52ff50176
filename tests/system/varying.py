"""Runs of models/varying.stan as CmdStan makes them."""

import csv
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SLOPE = 1.5
SAMPLE = "sample num_warmup=60 num_samples=20"
GRADIENT = "log_prob unconstrained_params=point.json"
POINTS = [[0.5, 1.0, 0.1, 0.2, 0.3, 0.4], [-0.7, 2.0, 0.4, 0.3, 0.2, 0.1]]
METHODS = {
    "sample": SAMPLE,
    "optimize": "optimize",
    "pathfinder": "pathfinder num_paths=2 num_draws=50 num_psis_draws=50",
    "laplace": "laplace mode=mode.csv draws=50",
    "variational": "variational iter=300 eta=0.5 adapt engaged=0 output_samples=50",
}


@dataclass(frozen=True)
class Run:
    columns: dict
    launches: list
    stdout: str
    stderr: str
    written: str


def simulated(rows=300, groups=4):
    random = np.random.default_rng(1)
    x, g = random.normal(size=rows), random.integers(1, groups + 1, rows)
    y = random.normal(SLOPE * x + random.normal(size=groups)[g - 1])
    return {"N": rows, "G": groups, "g": g.tolist(), "x": x.tolist(), "y": y.tolist(), "talks": 0}


@dataclass(frozen=True)
class Runner:
    prefix: str
    folder: Path

    def __call__(self, executable, method, data=None, points=POINTS, status=0, **variables):
        log = self.folder / "launches"
        log.write_text("")
        (self.folder / "point.json").write_text(json.dumps({"params_r": points}))
        (self.folder / "data.json").write_text(json.dumps(data or simulated()))
        words = f"{method} data file=data.json random seed=1 output sig_figs=18".split()
        settings = {
            "LD_PRELOAD": f"{self.prefix}/lib/stanforge/log-launches.so",
            "STANFORGE_LAUNCH_LOG": log,
            "STANFORGE_HOST_LIMIT": 0,
        }
        environ = os.environ | {name: str(it) for name, it in (settings | variables).items()}
        done = subprocess.run(
            [executable, *words], cwd=self.folder, env=environ, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        written = (self.folder / "output.csv").read_text()
        columns = {}
        if not status:
            names, *rows = csv.reader(it for it in written.splitlines() if it[:1] not in "#")
            columns = dict(zip(names, np.array(rows, float).T.tolist(), strict=True))
        return Run(columns, log.read_text().split(), done.stdout, done.stderr, written)

    def find_mode(self, executable):
        self(executable, "optimize jacobian=1")
        (self.folder / "output.csv").rename(self.folder / "mode.csv")

    def damaged(self, executable, right, wrong):
        """A program holds its kernels as text."""
        copy = shutil.copy(executable, self.folder / "damaged")
        assert right in copy.read_bytes()
        copy.write_bytes(copy.read_bytes().replace(right, wrong))
        return copy
