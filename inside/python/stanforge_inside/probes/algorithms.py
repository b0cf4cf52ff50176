"""Every algorithm of an interface, in both builds, against a posterior that NumPy works out."""

import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..answers import Inference
from . import unfused
from .agreement import worst_error
from .simulation import write_verify_data

# In posterior sd. ADVI stops while its estimate is still noisy.
_FURTHEST_MEAN = {"sample": 1, "laplace": 1, "pathfinder": 1, "variational": 5}
_FURTHEST_MODE = 0.05
_WIDEST = 3  # the most that the draws' sd may be of the posterior's, or that of theirs
_PRINTED = 1e-5  # diagnose prints six figures
_EXACT = 1e-9

_BRMS_NAMES = {"sampling": "sample", "meanfield": "variational", "fullrank": "variational"}
_START = 0.25  # every coefficient, where an algorithm is given a point


class Posterior:
    """Of a logistic regression with normal priors. With 4,000 rows it is as good as normal."""

    def __init__(self, columns: int, prior_precision: float) -> None:
        data = json.loads(Path("data.json").read_text())
        self._x = np.column_stack([np.ones(data["n"]), np.array(data["X"])[:, :columns]])
        self._y, self._precision = np.array(data["y"]), prior_precision
        self.start = np.full(columns + 1, _START)
        self.mode = np.zeros(columns + 1)
        for _ in range(20):
            covariance = np.linalg.inv(self._information(self.mode))
            self.mode += covariance @ self.gradient(self.mode)
        self.sd = np.sqrt(np.diag(covariance))

    def _chances(self, point: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(1 / (1 + np.exp(-self._x @ point)))

    def _information(self, point: NDArray[np.float64]) -> NDArray[np.float64]:
        chances = self._chances(point)
        weighted = self._x.T * (chances * (1 - chances))
        return np.asarray(weighted @ self._x + self._precision * np.eye(len(point)))

    def gradient(self, point: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(self._x.T @ (self._y - self._chances(point)) - self._precision * point)

    def log_density(self, point: NDArray[np.float64]) -> float:
        logits = self._x @ point
        likelihood = self._y @ logits - np.logaddexp(0, logits).sum()
        return float(likelihood - self._precision * point @ point / 2)

    def error(self, algorithm: str, result: ArrayLike) -> float:
        """A result has a row for each draw. Up to 1 is right."""
        rows = np.atleast_2d(np.asarray(result, float))
        if not (rows.size and np.isfinite(rows).all()):
            return math.inf
        if algorithm == "generate_quantities":  # each row is alpha, and then exp(alpha)
            return worst_error(rows[:, 1], np.exp(rows[:, 0])) / _PRINTED
        if algorithm == "diagnose":
            return worst_error(rows[0], self.gradient(self.start)) / _PRINTED
        if algorithm == "log_prob":
            expected = [self.log_density(self.start), *self.gradient(self.start)]
            return worst_error(rows[0], expected) / _EXACT
        if algorithm == "fixed_param":
            return worst_error(rows, np.tile(self.start, (len(rows), 1))) / _EXACT
        distance = float(np.max(np.abs(rows.mean(axis=0) - self.mode) / self.sd))
        if algorithm == "optimize":
            return distance / _FURTHEST_MODE
        ratio = rows.std(axis=0) / self.sd
        if not ratio.all():
            return math.inf
        spread = float(np.max(np.abs(np.log(ratio)))) / math.log(_WIDEST)
        return max(distance / _FURTHEST_MEAN[algorithm], spread)


def _calls(interface: str) -> list[dict[str, Any]]:
    """Each has the fields of an Inference, with a `result` in place of the error."""
    with unfused.wanted_launches() as launched:
        if interface == "cmdstanpy":
            from . import cmdstanpy_algorithms  # which is slow, and R does without

            return cmdstanpy_algorithms.call_all(_START, launched)
        script = [f"{sys.prefix}/bin/Rscript", "--vanilla", "algorithms.R"]
        subprocess.run([*script, interface, str(_START), "calls.json"], check=True)
    return list(json.loads(Path("calls.json").read_text()))


def run_all(interface: str) -> list[Inference]:
    write_verify_data()
    # brms's model has two predictors, and priors too wide to matter.
    posterior = Posterior(2, 0) if interface == "brms" else Posterior(4, 1)
    inferences = []
    for call in _calls(interface):
        kind = _BRMS_NAMES.get(call["algorithm"], call["algorithm"])
        error = posterior.error(kind, call.pop("result"))
        inferences.append(Inference(**call, error=error))
    return inferences
