"""Data and two points for frame.stan.in: ordinary, extreme or invalid."""

import numpy as np

_ROWS = (0, 1, 2, 7, 31, 64, 65, 257, 300, 513, 1000, 2049, 5003)
_KINDS = ("ordinary",) * 4 + ("far", "far", "odd point", "zero", "counts", "scale", "invalid")
_KINDS += ("invalid", "bad index", "bad size", "long")
_BAD_VALUES = {
    "y_real": (np.nan, np.inf, -np.inf, 1e200),
    "y_positive": (0, -1, np.inf, 1e-300),
    "y_probability": (0, 1, 1.5, np.nan),
    "y_binary": (2, -1),
    "y_count": (-1, 2**31 - 1),
    "y_trials": (0, -1),
    "y_category": (0, 5),
    "x": (np.nan, np.inf, 0),
    "w": (0, -1),
    "X": (np.nan, np.inf, -np.inf),
}
_BAD_INDICES = dict.fromkeys(("g", "g2", "h", "order", "both", "h_of_g"), (0, -1, 70_000))
_CUTS, _H = 3, 4


def _levels(random, count, shape):
    """Even, or with most rows in a few levels and others empty, or all in one; maybe sorted."""
    shares = random.dirichlet(np.full(count, random.choice((5, 0.3, 0.3, 0.01))))
    levels = random.choice(count, shape, p=shares) + 1
    return np.sort(levels, axis=0) if random.random() < 0.2 else levels


def _spoil(random, data, spoilers, count):
    for name in random.choice(list(spoilers), count):
        if size := data[name].size:
            at = random.choice((0, size - 1, random.integers(size)))
            data[name].flat[at] = random.choice(spoilers[name])


def _point(random, kind, count, rows):
    point = random.uniform(-1, 1, count)
    point *= {"far": random.choice((4, 8, 40)), "zero": 0}.get(kind, 1)
    if kind == "odd point":
        # The first few are the scalars and slopes that most pieces read.
        for end in (_CUTS + 5, count - rows, count):
            if random.random() < 0.6:
                odd = (800, -800, 1e200, 0, np.nan, np.inf, -np.inf)
                point[random.integers(_CUTS, end)] = random.choice(odd)
    # With cut points exp(-40) apart, no digit of their derivatives' sum is left in either build.
    point[:_CUTS] = point[:_CUTS].clip(-6, 6)
    return point


def draw(random, on, seed):
    """The data, with the unconstrained `first_point` and `point`, and a few words on them."""
    kind = random.choice(_KINDS)
    n = int(random.choice((20_011, 65_537) if kind == "long" and sum(on) == 1 else _ROWS))
    # Each new value of a short size compiles the kernels again, so a program gets few.
    k = (3, 2, 7)[seed % 3] if random.random() < 0.9 else 1
    g = int(random.choice((7, 300)))
    most = int(10 ** random.uniform(3, 9.3)) if kind == "counts" else 8
    trials = random.integers(most // 2, most, n, endpoint=True)
    other = max(0, n + int(random.choice((-1, 1)))) if kind == "bad size" else n
    data = {
        "y_real": random.normal(size=n).clip(-2.9, 2.9),
        "y_positive": random.uniform(0.5, 2.5, n),
        "y_probability": random.uniform(0.02, 0.98, n),
        "y_binary": random.integers(0, 2, n),
        "y_count": random.binomial(trials, 0.25),
        "y_trials": trials,
        "y_category": _levels(random, _CUTS + 1, n),
        "x": random.normal(size=n),
        "w": random.uniform(0.5, 2, n),
        "g": _levels(random, g, n),
        "g2": _levels(random, g, n),
        "h": _levels(random, _H, n),
        "order": random.permutation(n) + 1,
        "both": _levels(random, g, (n, 2)),
        "h_of_g": _levels(random, _H, g),
        "x_array": random.normal(size=n),
        "other": random.normal(size=other),
        "X": random.normal(size=(n, k)) / np.sqrt(k),
        "Wide": random.normal(size=(n, 40)),
        "Y": random.normal(size=(n, 3)),
        "known": random.normal(size=k),
    }
    if kind == "invalid":
        _spoil(random, data, _BAD_VALUES, 3)
    if kind == "bad index":
        _spoil(random, data, _BAD_INDICES | {"g": (0, g + 1), "order": (1, n + 1)}, 2)
    count = _CUTS + 3 + 40 + 3 + 4 * k + (4 + k) * g + 3 * _H + n
    data["point"] = _point(random, kind, count, n)
    # Without a first point, the program checks itself at whatever `point` is.
    if random.random() < 0.9:
        data["first_point"] = random.uniform(-1, 1, count)
    sizes = {"N": n, "Other": other, "K": k, "G": g, "H": _H, "flag": int(random.integers(2))}
    sizes["from"] = int(random.choice((1, 1 + n // 3, n + 1)))
    sizes["to"] = n + 1 if kind == "bad size" else int(random.choice((n, n, n - n // 4)))
    scale = 10 ** random.uniform(-20, 20) if kind == "scale" else 1.0
    data |= sizes | {"scale": scale, "shift": random.normal(), "on": on, "with_draw": 1}
    return data, f"{kind}, N = {n}, K = {k}, G = {g}, flag = {sizes['flag']}"
