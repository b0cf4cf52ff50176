"""Data for frame.stan.in, and points that are far apart."""

from collections.abc import Iterator

import numpy as np

from tests.generated.language.programs import Program

# A work-item holds the derivatives by K parameters, but not by G that its row chooses among.
_K, _G, _WIDE = 3, 11, 35
_REACHES = (0.3, 1, 1, 2, 2, 3, 3, 6, 6)


def draw(program: Program, rows: int = 13) -> Iterator[dict]:
    """Each point follows the one before, so that what a model keeps from it would show."""
    seed = program.seed
    random = np.random.default_rng(seed)
    data = {
        **{"which": seed, "N": rows, "K": _K, "G": _G, "none": 0},
        **{name: random.normal(size=rows) for name in ("x", "y", "times")},
        **{name: random.normal(size=(rows, _K)) for name in ("X", "X_rows")},
        "g": random.integers(1, _G + 1, rows),
        "order": random.permutation(rows) + 1,
        "lengths": random.permutation(rows) % (_K + 1),
        "won": random.permutation(rows) % 2,
        "sizes": random.integers(0, _K + 1, _K),
        "knots": random.normal(size=_K),
        "Wide": random.normal(size=(rows, _WIDE)),
    }
    data |= {"with_draw": 1} if program.generated else {}
    data["pieces"] = np.bincount(data["g"] - 1, minlength=_G)
    data["starts"] = np.cumsum([1, *data["pieces"]])
    before = np.zeros(3 + 2 * _K + _G + rows + _G * _K + _WIDE + program.parameter.count(rows))
    for turn, reach in enumerate(_REACHES):
        point = random.uniform(-reach, reach, len(before))
        yield data | {"flag": int(turn % 3 != 2), "first_point": before, "point": point}
        before = point
