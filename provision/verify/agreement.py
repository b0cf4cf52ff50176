"""What it means for the device to agree with the CPU."""

import math
from collections.abc import Sequence

TOLERANCE = 1e-10


def worst_error(device: Sequence[float], cpu: Sequence[float]) -> float:
    """The largest |device - cpu| / max(1, |cpu|). NaN agrees with nothing."""
    if not cpu or len(device) != len(cpu):
        return math.inf
    errors = [
        0.0 if a == b else abs(a - b) / max(1.0, abs(b)) for a, b in zip(device, cpu, strict=True)
    ]
    return math.inf if any(map(math.isnan, errors)) else max(errors)
