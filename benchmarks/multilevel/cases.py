"""Each model's data, and a point near its posterior, under the names that brms gives them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import simulation
from .simulation import Reals, Sample

Variables = dict[str, Any]


@dataclass(frozen=True)
class Case:
    data: Variables
    start: Variables


def _matrix(x: Reals, suffix: str = "", intercept: bool = True) -> Variables:
    matrix = np.column_stack([np.ones(len(x)), x]) if intercept else x
    return {f"K{suffix}": matrix.shape[1], f"Kc{suffix}": x.shape[1], f"X{suffix}": matrix}


def _common(sample: Sample, data: Variables, start: Variables, scale: float = 1) -> Case:
    """Adds what each model has: slopes, and an intercept for each level of g."""
    rows, levels = len(sample.g), sample.z_of_g.shape[1]
    groups = {"N_1": levels, "M_1": 1, "NC_1": 0, "J_1": sample.g, "Z_1_1": np.ones(rows)}
    truth = {
        "b": scale * simulation.SLOPES,
        "Intercept": 0.0,
        "sd_1": scale * simulation.SD_OF_G[:1],
        "z_1": sample.z_of_g[:1],
    }
    # The grain is brms's choice for four threads.
    sizes = {"N": rows, "prior_only": 0, "grainsize": max(100, rows // 8)}
    return Case(sizes | groups | data, truth | start)


def crossed(sample: Sample) -> Case:
    slopes = {"M_1": 2, "NC_1": 1, "Z_1_2": sample.x[:, 0]}
    second = {"N_2": len(sample.z_of_h), "M_2": 1, "NC_2": 0, "J_2": sample.h}
    data = {"Y": sample.yes, "Z_2_1": np.ones(len(sample.h))} | _matrix(sample.x) | slopes | second
    start = {
        "sd_1": simulation.SD_OF_G,
        "z_1": sample.z_of_g,
        "L_1": np.eye(2),
        "sd_2": np.array([simulation.SD_OF_H]),
        "z_2": sample.z_of_h[None],
    }
    return _common(sample, data, start)


def zinb(sample: Sample) -> Case:
    data = {"Y": sample.count} | _matrix(sample.x) | _matrix(sample.x[:, :1], "_zi")
    odds = simulation.EXTRA_ZEROS / (1 - simulation.EXTRA_ZEROS)
    start = {"shape": simulation.COUNT_SHAPE, "b_zi": np.zeros(1), "Intercept_zi": np.log(odds)}
    return _common(sample, data, start, scale=0.5)


def ordinal(sample: Sample) -> Case:
    data = {"Y": sample.rank, "nthres": len(simulation.THRESHOLDS), "disc": 1}
    start = {"Intercept": simulation.THRESHOLDS}
    return _common(sample, data | _matrix(sample.x, intercept=False), start)


def student(sample: Sample) -> Case:
    matrices = _matrix(sample.x) | _matrix(sample.x[:, :1], "_sigma")
    start = {"b_sigma": np.zeros(1), "Intercept_sigma": 0.0, "nu": simulation.DEGREES_OF_FREEDOM}
    return _common(sample, {"Y": sample.y, "weights": sample.weights} | matrices, start)


def weibull(sample: Sample) -> Case:
    data = {"Y": sample.time, "cens": sample.censored} | _matrix(sample.x)
    return _common(sample, data, {"shape": simulation.WEIBULL_SHAPE}, scale=0.5)


CASES: dict[str, Callable[[Sample], Case]] = {
    it.__name__: it for it in (crossed, zinb, ordinal, student, weibull)
}
