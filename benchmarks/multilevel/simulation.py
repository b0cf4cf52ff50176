"""Rows with ten predictors, two grouping factors, and an outcome for each model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Integers = NDArray[np.int64]

LEVELS_OF_H = 200
SLOPES = np.linspace(-0.5, 0.5, 10)
SD_OF_G = np.array([0.5, 0.3])  # of the intercept, and of the slope of x1
SD_OF_H = 0.4
THRESHOLDS = np.array([-1.5, -0.5, 0.5, 1.5])
COUNT_SHAPE = 2.0
EXTRA_ZEROS = 0.2
DEGREES_OF_FREEDOM = 5.0
WEIBULL_SHAPE = 1.5
FOLLOW_UP = 2.0


@dataclass(frozen=True)
class Design:
    rows: int
    levels: int
    skewed: bool = False
    """Whether the first level of g holds half of the rows."""


@dataclass(frozen=True)
class Sample:
    """Levels and ranks count from 1. No column has more than three decimals."""

    x: Reals
    g: Integers
    h: Integers
    weights: Reals
    yes: Integers
    count: Integers
    rank: Integers
    y: Reals
    time: Reals
    censored: Integers
    z_of_g: Reals
    z_of_h: Reals


def _levels_of_g(design: Design, random: np.random.Generator) -> Integers:
    if not design.skewed or design.levels == 1:
        return random.integers(1, design.levels + 1, design.rows)
    g = random.integers(2, design.levels + 1, design.rows)
    g[: design.rows // 2] = 1
    return random.permutation(g)


def simulate(design: Design) -> Sample:
    """The same design always gives the same sample. A level may have no rows."""
    random, rows = np.random.default_rng(1), design.rows
    x = random.standard_normal((rows, len(SLOPES))).round(2)
    g, h = _levels_of_g(design, random), random.integers(1, LEVELS_OF_H + 1, rows)
    z_of_g, z_of_h = random.standard_normal((2, design.levels)), random.standard_normal(LEVELS_OF_H)
    intercept, slope = (SD_OF_G[:, None] * z_of_g)[:, g - 1]
    predictor = x @ SLOPES + intercept + slope * x[:, 0] + SD_OF_H * z_of_h[h - 1]
    scale = np.exp(predictor / 2)
    count = random.negative_binomial(COUNT_SHAPE, COUNT_SHAPE / (COUNT_SHAPE + scale))
    life = scale * random.weibull(WEIBULL_SHAPE, rows)
    return Sample(
        x=x,
        g=g,
        h=h,
        weights=random.uniform(0.5, 2, rows).round(2),
        yes=(predictor + random.logistic(size=rows) > 0).astype(np.int64),
        count=np.where(random.random(rows) < EXTRA_ZEROS, 0, count),
        rank=1 + np.digitize(predictor + random.logistic(size=rows), THRESHOLDS),
        y=(predictor + random.standard_t(DEGREES_OF_FREEDOM, rows)).round(3),
        time=(np.minimum(life, FOLLOW_UP) + 0.001).round(3),
        censored=(life > FOLLOW_UP).astype(np.int64),
        z_of_g=z_of_g,
        z_of_h=z_of_h,
    )
