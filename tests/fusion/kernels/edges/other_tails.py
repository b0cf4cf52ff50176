"""The cdfs outside tails.cl, from their definitions in mpmath, and hard points for each."""

import math
from itertools import pairwise

import mpmath as mp

from tests.fusion.kernels.true_tails import AREAS, hard_point


def _side(upper, survival):
    return survival if upper else 1 - survival


def _integral(function, points):
    """mpmath's own limit on the error is absolute, so the integrand is scaled."""
    top = max(map(function, points))
    bounds = {it: max(map(function, it)) * (it[1] - it[0]) for it in pairwise(points)}
    pieces = (it for it, bound in bounds.items() if bound > max(bounds.values()) * mp.eps)
    return top * sum(
        mp.quad(lambda t: function(t) / top, it, method="gauss-legendre") for it in pieces
    )


def _skew_normal(upper, z, alpha):
    """Its derivative by alpha is elementary, and the cdf of z < 0 falls to 0 as alpha grows."""
    if upper:
        return _skew_normal(False, -z, -alpha)
    if z > 0:
        return 1 - _skew_normal(False, -z, -alpha)
    if alpha < 0:
        return 2 * mp.ncdf(z) - _skew_normal(False, z, -alpha)
    if z > -mp.eps:
        return mp.acot(alpha) / mp.pi
    step = min(1 / (z * z * alpha - z), 1 + alpha)
    points = [alpha, *(alpha + step * 2**it for it in range(8 - int(mp.log(-z * step, 2))))]
    return _integral(lambda x: mp.exp(-z * z * (1 + x * x) / 2) / (1 + x * x), points) / mp.pi


def _exp_mod_normal(upper, z, k):
    excess = mp.exp(k * k / 2 - k * z) * mp.ncdf(z - k)
    return mp.ncdf(-z) + excess if upper else mp.ncdf(z) - excess


def _von_mises(upper, y, mu, kappa):
    low, high = (y, +mp.pi) if upper else (-mp.pi, y)
    turns = [mu + it * mp.pi for it in range(-4, 5)]
    steps = [side * 3**it / (1 + kappa) for it in range(1, 9) for side in (-1, 1)]
    marks = {at + step for at in (low, high, *turns) for step in (0, *steps) if abs(step) < 1}
    points = sorted({low, high} | {it for it in marks if low < it < high})
    area = _integral(lambda t: mp.exp(kappa * mp.cos(t - mu)), points)
    return area / (2 * mp.pi * mp.besseli(0, kappa))


def _skew_double_exponential(upper, z, tau):
    if z > 0:
        return _side(upper, (1 - tau) * mp.exp(-2 * tau * z))
    return _side(not upper, tau * mp.exp(2 * (1 - tau) * z))


def _beta_binomial(upper, n, trials, a, b):
    first, last = (n + 1, trials) if upper else (0, n)
    term = mp.binomial(trials, first) * mp.beta(first + a, trials - first + b) / mp.beta(a, b)
    total = term
    for k in range(first, last):
        term *= (trials - k) * (k + a) / ((k + 1) * (trials - k - 1 + b))
        total += term
    return total


def _beta_neg_binomial(upper, n, r, a, b):
    """The upper tail is by subtraction, so it is given the digits that it loses."""
    ways = mp.binomial(n + r, n + 1) * mp.beta(a + r, b + n + 1) / mp.beta(a, b)
    with mp.extradps(10 - int(mp.log10(ways))):
        total = term = mp.beta(a + r, b) / mp.beta(a, b)
        for k in range(n):
            term *= (k + r) * (k + b) / ((k + 1) * (k + r + a + b))
            total += term
        return _side(not upper, total)


def _inv_gamma(upper, y, a, b):
    return AREAS["gamma"](not upper, 1 / y, a, b)


# The probability, above the outcome if the first argument is true. The rest are Stan's.
OTHER_AREAS = {
    "beta_binomial": _beta_binomial,
    "beta_neg_binomial": _beta_neg_binomial,
    "beta_proportion": lambda up, y, mu, k: AREAS["beta"](up, y, mu * k, (1 - mu) * k),
    "chi_square": lambda up, y, nu: AREAS["gamma"](up, y, nu / 2, 0.5),
    "double_exponential": lambda up, y, mu, s: _skew_double_exponential(up, (y - mu) / s, 0.5),
    "exp_mod_normal": lambda up, y, mu, s, rate: _exp_mod_normal(up, (y - mu) / s, rate * s),
    "inv_chi_square": lambda up, y, nu: _inv_gamma(up, y, nu / 2, 0.5),
    "inv_gamma": _inv_gamma,
    "loglogistic": lambda up, y, a, b: 1 / (1 + (y / a) ** (b if up else -b)),
    "pareto": lambda up, y, least, a: _side(up, min(least / y, 1) ** a),
    "pareto_type_2": lambda up, y, mu, s, a: _side(up, (1 + (y - mu) / s) ** -a),
    "rayleigh": lambda up, y, s: AREAS["exponential"](up, y * y, 1 / (2 * s * s)),
    "scaled_inv_chi_square": lambda up, y, nu, s: _inv_gamma(up, y, nu / 2, nu * s * s / 2),
    "skew_double_exponential": lambda up, y, mu, s, t: _skew_double_exponential(
        up, (y - mu) / s, t
    ),
    "skew_normal": lambda up, y, mu, s, alpha: _skew_normal(up, (y - mu) / s, alpha),
    "von_mises": _von_mises,
    "yule_simon": lambda up, n, a: _side(up, n * mp.beta(n, a + 1)),
}


def hard_tail(family, random):
    def size(least, most):
        return 10 ** random.uniform(least, most)

    y, shape, rate = hard_point("gamma", random)
    share, a, b = hard_point("beta", random)
    located, trials = hard_point("normal", random), round(size(0, 3))
    scale, mixing = located[2], size(-3, random.choice([2, 9]))
    return {
        "beta_binomial": [random.randrange(trials), trials, mixing, mixing * size(-2, 2)],
        "beta_neg_binomial": [trials - 1, size(-2, 3), mixing, mixing * size(-2, 2)],
        "beta_proportion": [share, a / (a + b), a + b],
        "chi_square": [2 * y * rate, 2 * shape],
        "double_exponential": located,
        "exp_mod_normal": [*located, size(-6, 4) / scale],
        "inv_chi_square": [0.5 / (y * rate), 2 * shape],
        "inv_gamma": [1 / y, shape, rate],
        "loglogistic": [scale * size(-3, 3), scale, size(-1, 1.5)],
        "pareto": [scale * (1 + size(-4, 6)), scale, size(-3, 3)],
        "pareto_type_2": [scale * size(-9, 6), 0.0, scale, size(-3, 3)],
        "rayleigh": [scale * size(-9, 2), scale],
        "scaled_inv_chi_square": [1 / y, 2 * shape, math.sqrt(rate / shape)],
        "skew_double_exponential": [*located, random.uniform(0.001, 0.999)],
        "skew_normal": [*located, random.choice([-1, 1]) * size(-2, 3)],
        "von_mises": [random.uniform(-3.14, 3.14), random.uniform(-5, 5), size(-2, 3.5)],
        "yule_simon": [round(size(0, 9)), size(-3, 3)],
    }.get(family) or hard_point(family, random)
