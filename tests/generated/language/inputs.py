"""Data for frame.stan.in, and points that are far apart."""

from collections.abc import Iterator

import numpy as np

# A work-item holds the derivatives by K parameters, but not by G that its row chooses among.
_N, _K, _G, _WIDE = 13, 3, 11, 35
_PARAMETERS = 3 + 2 * _K + _G + _N + _G * _K + _WIDE
_REACHES = (0.3, 1, 1, 2, 2, 3, 3, 6, 6)


def draw(seed: int) -> Iterator[dict]:
    """Each point follows the one before, so that what a model keeps from it would show."""
    random = np.random.default_rng(seed)
    data = {
        **{"which": seed, "N": _N, "K": _K, "G": _G, "none": 0},
        **{name: random.normal(size=_N) for name in ("x", "y", "times")},
        **{name: random.normal(size=(_N, _K)) for name in ("X", "X_rows")},
        "g": random.integers(1, _G + 1, _N),
        "order": random.permutation(_N) + 1,
        "lengths": random.permutation(_N) % (_K + 1),
        "won": random.permutation(_N) % 2,
        "sizes": random.integers(0, _K + 1, _K),
        "knots": random.normal(size=_K),
        "Wide": random.normal(size=(_N, _WIDE)),
    }
    before = np.zeros(_PARAMETERS)
    for turn, reach in enumerate(_REACHES):
        point = random.uniform(-reach, reach, _PARAMETERS)
        yield data | {"flag": int(turn % 3 != 2), "first_point": before, "point": point}
        before = point
