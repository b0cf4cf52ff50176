"""Data and a point for frame.stan.in: ordinary, extreme or invalid."""

import numpy as np

_ROWS = (0, 1, 2, 31, 64, 65, 257, 511, 513, 999, 1000, 2047, 2049, 5003)
_SPOILERS = {
    "y_real": (np.nan, np.inf, -np.inf, 1e200),
    "y_positive": (0, -1, np.inf, 1e-300),
    "y_probability": (0, 1, 1.5, np.nan),
    "y_binary": (2, -1),
    "y_count": (-1, 2**31 - 1),
    "y_trials": (0, -1),
    "y_category": (0, 1000),
    "X": (np.nan, np.inf, -np.inf),
}


def draw(random, on):
    """The data, with the unconstrained `point`, and a few words on them."""
    n, k, c, g = int(random.choice(_ROWS)), int(random.choice((1, 2, 3, 3, 7))), 4, 5
    kind = random.choice(("ordinary",) * 4 + ("counts", "scale", "far", "invalid", "wide", "long"))
    if kind == "wide":
        n, k, c = min(n, 257), int(random.choice((2, 33))), int(random.choice((2, 33, 40)))
    if kind == "long" and random.random() < 0.2:
        n, k = int(random.choice((65535, 65536, 65537))), 1
    most = int(10 ** random.uniform(3, 9.3)) if kind == "counts" else 12
    scale = 10 ** random.uniform(-20, 20) if kind == "scale" else 1.0
    trials = random.integers(most // 2, most, n, endpoint=True)
    data = {
        "y_real": random.normal(size=n),
        "y_positive": random.uniform(0.5, 2.5, n),
        "y_probability": random.uniform(0.02, 0.98, n),
        "y_binary": random.integers(0, 2, n),
        "y_count": random.binomial(trials, 0.3),
        "y_trials": trials,
        "y_category": random.integers(1, c, n, endpoint=True),
        "group": random.integers(1, g, n, endpoint=True),
        "order": random.permutation(n) + 1,
        "X": random.normal(size=(n, k)),
        "known": random.normal(size=k),
        "Known": random.normal(size=(k, c)),
    }
    if kind == "invalid" and n:
        for name in random.choice(list(_SPOILERS), 3):
            data[name].flat[random.integers(data[name].size)] = random.choice(_SPOILERS[name])
    count = 3 + 2 * k + 2 * c - 1 + 2 * k * c + g + 5 * n + 2 * n * k
    data["point"] = random.uniform(-1, 1, count) * (random.choice((8, 40)) if kind == "far" else 1)
    # The ordered transform adds the cut points' derivatives, which are near +-1 / gap. With a gap
    # of exp(-40), no digit of that sum is left in either build.
    cuts = slice(3 + 2 * k + c, 3 + 2 * k + 2 * c - 1)
    data["point"][cuts] = data["point"][cuts].clip(-8, 8)
    sizes = {"N": n, "K": k, "C": c, "G": g, "scale": scale, "shift": random.normal()}
    listed = {name: values.round(6).tolist() for name, values in data.items()}
    return listed | sizes | {"on": on, "with_draw": 1}, f"{kind}, N = {n}, K = {k}, C = {c}"
