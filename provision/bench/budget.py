"""Sharing out the time that the user has given."""

import time
from collections.abc import Sequence

from provision.bench.results import CHAINS, Result

_FEWEST, _MOST = 100, 1000
# A guess at a well-behaved model: gradients spent before the step is tuned, and then for each
# iteration of warm-up together with one of sampling.
_EARLY_GRADIENTS, _GRADIENTS = 3000, 20


class Budget:
    def __init__(self, seconds: float) -> None:
        self._ends = time.monotonic() + seconds
        self.gradient_seconds = min(2.0, seconds / 30)

    @property
    def left(self) -> float:
        return self._ends - time.monotonic()


def expected_seconds(result: Result, chains: int, iterations: int, cores: int) -> float:
    return (_EARLY_GRADIENTS + _GRADIENTS * iterations) * result.gradient_seconds(chains, cores)


def affordable_iterations(results: Sequence[Result], seconds: float, cores: int) -> int:
    """Every build runs the same number."""
    for iterations in range(_MOST, _FEWEST, -50):
        runs = [
            expected_seconds(it, chains, iterations, cores) for it in results for chains in CHAINS
        ]
        if sum(runs) <= seconds:
            return iterations
    return _FEWEST
