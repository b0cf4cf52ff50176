"""Each cdf from its definition, in mpmath, and points from the middle to far out in each tail."""

import math

import mpmath as mp


def _normal(upper, z):
    return mp.ncdf(-z if upper else z)


def _hazard(is_survival, h):
    return mp.exp(-h) if is_survival else -mp.expm1(-h)


def _gamma(upper, x, a):
    return mp.gammainc(a, *((x, mp.inf) if upper else (0, x)), regularized=True)


def _beta(upper, p, q, a, b):
    """DLMF 8.17.8, whose terms are all positive. It is summed on the side where they fall."""
    if (a + 1) * q < (b + 1) * p:
        return _beta(not upper, q, p, b, a)
    term, total, m = mp.mpf(1), mp.mpf(1), 0
    while term > mp.eps * total:
        term *= p * (a + b + m) / (a + 1 + m)
        total, m = total + term, m + 1
    lower = p**a * q**b / (a * mp.beta(a, b)) * total
    return 1 - lower if upper else lower


def _student(upper, y, nu, mu, sigma):
    z = (y - mu) / sigma
    far = _beta(False, nu / (nu + z * z), z * z / (nu + z * z), nu / 2, mp.mpf(0.5)) / 2
    return far if (z > 0) == upper else 1 - far


def _neg_binomial(upper, n, alpha, beta):
    return _beta(upper, beta / (1 + beta), 1 / (1 + beta), alpha, mp.mpf(n + 1))


# The probability, above the outcome if the first argument is true. The rest are Stan's.
AREAS = {
    "beta": lambda up, y, a, b: _beta(up, y, 1 - y, a, b),
    "binomial": lambda up, n, m, p: _beta(not up, p, 1 - p, mp.mpf(n + 1), mp.mpf(m - n)),
    "cauchy": lambda up, y, mu, s: mp.atan2(s, (y - mu) if up else (mu - y)) / mp.pi,
    "exponential": lambda up, y, rate: _hazard(up, rate * y),
    "frechet": lambda up, y, a, s: _hazard(not up, (s / y) ** a),
    "gamma": lambda up, y, a, b: _gamma(up, b * y, a),
    "gumbel": lambda up, y, mu, s: _hazard(not up, mp.exp((mu - y) / s)),
    "logistic": lambda up, y, mu, s: 1 / (1 + mp.exp(((y - mu) if up else (mu - y)) / s)),
    "lognormal": lambda up, y, mu, s: _normal(up, (mp.log(y) - mu) / s),
    "neg_binomial": _neg_binomial,
    "neg_binomial_2": lambda up, n, mu, phi: _neg_binomial(up, n, phi, phi / mu),
    "normal": lambda up, y, mu, s: _normal(up, (y - mu) / s),
    "poisson": lambda up, n, rate: _gamma(not up, rate, n + 1),
    "std_normal": _normal,
    "student_t": _student,
    "weibull": lambda up, y, a, s: _hazard(up, (y / s) ** a),
}
FAMILIES = tuple(AREAS)


def log_tail(family, upper, *arguments):
    return mp.log(AREAS[family](upper, *arguments))


def hard_point(family, random):
    """Counts are integers. The outcome is up to 40 standard deviations from the middle."""
    z = random.gauss(0, 1) * random.choice([0.01, 1, 1, 5, 15])
    scale, shape, other = (10 ** random.uniform(*it) for it in ((-4, 4), (-1.5, 3.5), (-1.5, 3.5)))
    mu, power = random.gauss(0, 3) * scale, 10 ** random.uniform(-0.5, 1)

    def near(mean, count):
        return mean * math.exp(z / math.sqrt(max(count, 1)))

    n = random.choice([0, 1, 3, round(shape), round(shape)])
    odds, chance = near(shape / other, min(shape, other)), near((n + 1) / other, min(n, other))
    return {
        "beta": [min(odds / (1 + odds), 1 - 1e-12), shape, other],
        "binomial": [n, n + 1 + round(other), min(chance / (1 + chance), 1 - 1e-12)],
        "exponential": [near(scale, 1), 1 / scale],
        "frechet": [near(scale, power**2), power, scale],
        "gamma": [near(scale, shape), shape, shape / scale],
        "lognormal": [near(scale, power**2), math.log(scale), 1 / power],
        "neg_binomial": [n, other, 1 / chance],
        "neg_binomial_2": [n, chance * other, other],
        "poisson": [n, near(n + 1.0, n)],
        "std_normal": [z],
        "student_t": [mu + z * scale, shape, mu, scale],
        "weibull": [near(scale, power**2), power, scale],
    }.get(family, [mu + z * scale, mu, scale])
