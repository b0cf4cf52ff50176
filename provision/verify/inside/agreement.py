"""How far the device is from the CPU."""

import math
from typing import Any

import numpy as np


def worst_error(device: Any, cpu: Any) -> float:
    """The largest |device - cpu| / max(1, |cpu|). What is not finite agrees with nothing."""
    device, cpu = np.asarray(device, float), np.asarray(cpu, float)
    if not (cpu.size and device.shape == cpu.shape and np.isfinite([device, cpu]).all()):
        return math.inf
    return float(np.max(np.abs(device - cpu) / np.maximum(1, np.abs(cpu))))
