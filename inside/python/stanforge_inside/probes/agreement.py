"""How far the device is from the CPU."""

import math

import numpy as np
from numpy.typing import ArrayLike


def worst_error(device: ArrayLike, cpu: ArrayLike) -> float:
    """The largest |device - cpu| / max(1, |cpu|). What is not finite agrees with nothing."""
    found, wanted = np.asarray(device, float), np.asarray(cpu, float)
    if not (wanted.size and found.shape == wanted.shape and np.isfinite([found, wanted]).all()):
        return math.inf
    return float(np.max(np.abs(found - wanted) / np.maximum(1, np.abs(wanted))))
