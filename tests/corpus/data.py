"""Stan's JSON data as arrays, and the points at which a model is tried."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

_RAN_OUT = re.compile("no more scalars to read|Storage capacity")
_MOST_PARAMETERS = 2**24
# Half-widths of the boxes that points are drawn from. Stan's own initial values have 2.
_RADII = (0.1, 0.5, 1, 2, 2, 0, 6)


def _array(given) -> np.ndarray:
    """Stan reads integers as reals too, so whatever could be integers is."""
    values = np.asarray(given)
    fits = values.dtype.kind in "ib" and np.all(np.abs(values) < 2**31)
    return values.astype(int if fits or not values.size else float)


def read(path: Path) -> dict[str, np.ndarray]:
    return {name: _array(given) for name, given in json.loads(path.read_text()).items()}


def count_parameters(evaluate, data) -> int:
    """The length of the shortest point that the model does not run out of."""

    def is_enough(length: int) -> bool:
        point = np.linspace(0.1, 0.2, length)
        return not _RAN_OUT.search(evaluate(data | {"point": point}).problem)

    too_few, enough = 0, 1
    while not is_enough(enough) and enough < _MOST_PARAMETERS:
        too_few, enough = enough, 4 * enough
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    return enough


def inputs(evaluate, data) -> Iterator[tuple[dict, str]]:
    """Each has a `first_point` that the CPU build accepts, if one can be found."""
    count, random = count_parameters(evaluate, data), np.random.default_rng(1)
    for radius in (0.3, 2) * 10:
        first = random.uniform(-radius, radius, count)
        if not evaluate(data | {"point": first}).problem:
            break
    given = data | {"first_point": first}
    yield given | {"point": first + random.uniform(-0.01, 0.01, count)}, "near the first point"
    yield given | {"point": first + 0.01, "with_draw": 1}, "with a draw"
    for radius in _RADII:
        yield given | {"point": random.uniform(-radius, radius, count)}, f"within {radius} of 0"
