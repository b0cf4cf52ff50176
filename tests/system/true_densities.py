"""Each density from its definition, in mpmath, and points at which its terms cancel."""

import math

from mpmath import erfc, exp, log, log1p, loggamma, pi, sqrt


def _normal(z):
    return -z * z / 2 - log(2 * pi) / 2


def _binomial(n, trials, log_p, log_q):
    ways = loggamma(trials + 1) - loggamma(n + 1) - loggamma(trials - n + 1)
    return ways + n * log_p + (trials - n) * log_q


def _neg_binomial(n, mu, phi):
    ways = loggamma(n + phi) - loggamma(phi) - loggamma(n + 1)
    return ways - n * log1p(phi / mu) - phi * log1p(mu / phi)


def _gamma(y, a, b):
    return a * log(b) - loggamma(a) + (a - 1) * log(y) - b * y


def _inv_gamma(y, a, b):
    return _gamma(1 / y, a, b) - 2 * log(y)


def _beta(y, a, b):
    return loggamma(a + b) - loggamma(a) - loggamma(b) + (a - 1) * log(y) + (b - 1) * log1p(-y)


def _student(y, nu, mu, s):
    constant = loggamma((nu + 1) / 2) - loggamma(nu / 2) - log(nu * pi) / 2
    return constant - log(s) - (nu + 1) / 2 * log1p(((y - mu) / s) ** 2 / nu)


def _exp_mod_normal(y, mu, s, rate):
    tail = erfc((mu + rate * s * s - y) / (sqrt(2) * s))
    return log(rate / 2) + rate * (mu - y + rate * s * s / 2) + log(tail)


def _log_logistic(t):
    return -log1p(exp(-t))


DENSITIES = {
    "bernoulli_lpmf": lambda n, p: log(p) if n else log1p(-p),
    "bernoulli_logit_lpmf": lambda n, t: _log_logistic(t if n else -t),
    "beta_lpdf": _beta,
    "beta_proportion_lpdf": lambda y, mu, k: _beta(y, mu * k, (1 - mu) * k),
    "binomial_lpmf": lambda n, trials, p: _binomial(n, trials, log(p), log1p(-p)),
    "binomial_logit_lpmf": lambda n, m, t: _binomial(n, m, _log_logistic(t), _log_logistic(-t)),
    "cauchy_lpdf": lambda y, mu, s: _student(y, y * 0 + 1, mu, s),
    "chi_square_lpdf": lambda y, nu: _gamma(y, nu / 2, 0.5),
    "double_exponential_lpdf": lambda y, mu, s: -abs(y - mu) / s - log(2 * s),
    "exp_mod_normal_lpdf": _exp_mod_normal,
    "exponential_lpdf": lambda y, b: log(b) - b * y,
    "frechet_lpdf": lambda y, a, s: log(a / s) + (a + 1) * log(s / y) - (s / y) ** a,
    "gamma_lpdf": _gamma,
    "gumbel_lpdf": lambda y, mu, s: -log(s) - (y - mu) / s - exp((mu - y) / s),
    "inv_chi_square_lpdf": lambda y, nu: _inv_gamma(y, nu / 2, 0.5),
    "inv_gamma_lpdf": _inv_gamma,
    "logistic_lpdf": lambda y, mu, s: (mu - y) / s - log(s) + 2 * _log_logistic((y - mu) / s),
    "lognormal_lpdf": lambda y, mu, s: _normal((log(y) - mu) / s) - log(s * y),
    "neg_binomial_lpmf": lambda n, a, b: _neg_binomial(n, a / b, a),
    "neg_binomial_2_lpmf": _neg_binomial,
    "neg_binomial_2_log_lpmf": lambda n, eta, phi: _neg_binomial(n, exp(eta), phi),
    "normal_lpdf": lambda y, mu, s: _normal((y - mu) / s) - log(s),
    "pareto_lpdf": lambda y, least, a: log(a / y) + a * log(least / y),
    "pareto_type_2_lpdf": lambda y, mu, s, a: log(a / s) - (a + 1) * log1p((y - mu) / s),
    "poisson_lpmf": lambda n, mu: n * log(mu) - mu - loggamma(n + 1),
    "poisson_log_lpmf": lambda n, eta: n * eta - exp(eta) - loggamma(n + 1),
    "rayleigh_lpdf": lambda y, s: log(y / s**2) - (y / s) ** 2 / 2,
    "scaled_inv_chi_square_lpdf": lambda y, nu, s: _inv_gamma(y, nu / 2, nu * s * s / 2),
    "skew_normal_lpdf": lambda y, mu, s, a: (
        _normal((y - mu) / s) - log(s) + log(erfc(a * (mu - y) / (s * sqrt(2))))
    ),
    "std_normal_lpdf": _normal,
    "student_t_lpdf": _student,
    "uniform_lpdf": lambda y, low, high: -log(high - low),
    "weibull_lpdf": lambda y, a, s: log(a / s) + (a - 1) * log(y / s) - (y / s) ** a,
}


def _ordered(y, x, b, *cuts):
    edges = [1, *(1 / (1 + exp(cut - x * b)) for cut in cuts), 0]
    return log(edges[int(y) - 1] - edges[int(y)])


# One row of one predictor. Their arguments are in Stan's order.
DENSITIES |= {
    "bernoulli_logit_glm_lpmf": lambda n, x, a, b: DENSITIES["bernoulli_logit_lpmf"](n, a + x * b),
    "binomial_logit_glm_lpmf": lambda n, m, x, a, b: DENSITIES["binomial_logit_lpmf"](
        n, m, a + x * b
    ),
    "neg_binomial_2_log_glm_lpmf": lambda n, x, a, b, phi: _neg_binomial(n, exp(a + x * b), phi),
    "normal_id_glm_lpdf": lambda y, x, a, b, s: DENSITIES["normal_lpdf"](y, a + x * b, s),
    "ordered_logistic_glm_lpmf": _ordered,
    "poisson_log_glm_lpmf": lambda n, x, a, b: DENSITIES["poisson_log_lpmf"](n, a + x * b),
}


def hard_point(name, random):
    """Shapes and counts of any size, with the outcome where the model expects it."""

    def size(least=-20, most=20):
        return 10 ** random.uniform(*random.choice([(least, most), (max(least, -2), min(most, 5))]))

    def near(mean, shape):
        return mean * math.exp(random.gauss(0, 1) / math.sqrt(max(shape, 1)))

    def split(eta):
        return [0.5, eta - 0.125, 0.25]

    def count(most=9.3):
        return random.choice([0, 1, 3, *[round(size(0, most))] * 4, 2**31 - 1])

    shape, scale, n = size(), size(-12, 12), count()
    z = random.gauss(0, 1) * random.choice([1, 1, 30])
    mu = random.gauss(0, 1) * scale * random.choice([1, 1e4])
    mean = near(max(n, 0.5), min(n, shape))
    trials = min(n + count(), 2**31 - 1)
    logit = math.log(near((n + 0.5) / (trials - n + 0.5), min(n, trials - n)))
    a, b = size(-20, 12), size(-3, 12)
    odds = min(max(near(a / b, min(a, b)), 1e-12), 1e12)
    # Stan's Bernoulli drops a term of 2e-9 beyond a logit of -20.
    sure = random.choice([z / 30, 21 + abs(z)])
    power = size(-3, 3)
    rate = near(max(n, 0.5), n)
    return {
        "bernoulli_lpmf": [n % 2, 1 / (1 + size(-12, 20))],
        "bernoulli_logit_lpmf": [n % 2, sure if n % 2 else -sure],
        "bernoulli_logit_glm_lpmf": [n % 2, *split(sure if n % 2 else -sure)],
        "beta_lpdf": [odds / (1 + odds), a, b],
        "beta_proportion_lpdf": [odds / (1 + odds), min(a / (a + b), 1 - 1e-15), a + b],
        "binomial_lpmf": [n, trials, 1 / (1 + math.exp(-logit))],
        "binomial_logit_lpmf": [n, trials, logit],
        "binomial_logit_glm_lpmf": [n, trials, *split(logit)],
        "chi_square_lpdf": [near(shape, shape), shape],
        "exp_mod_normal_lpdf": [mu + z * scale, mu, scale, size(-8, 8) / scale],
        "exponential_lpdf": [abs(z) * scale, 1 / scale],
        "frechet_lpdf": [near(scale, power**2), power, scale],
        "gamma_lpdf": [near(scale, shape), shape, shape / scale],
        "inv_chi_square_lpdf": [near(1 / shape, shape), shape],
        "inv_gamma_lpdf": [near(scale, shape), shape, shape * scale],
        "lognormal_lpdf": [near(scale, power**2), math.log(scale), 1 / power],
        "neg_binomial_lpmf": [n, shape, shape / mean],
        "neg_binomial_2_lpmf": [n, mean, shape],
        "neg_binomial_2_log_lpmf": [n, math.log(mean), shape],
        "neg_binomial_2_log_glm_lpmf": [n, *split(math.log(mean)), shape],
        "normal_id_glm_lpdf": [z * power, *split(0.3), power],
        "ordered_logistic_glm_lpmf": [1 + n % 3, 0.5, z, 0.25, 0.25 + size(-12, 1)],
        "pareto_lpdf": [scale * (1 + abs(z) / power), scale, power],
        "pareto_type_2_lpdf": [abs(z) * scale, 0.0, scale * shape, shape],
        "poisson_lpmf": [n, rate],
        "poisson_log_lpmf": [n, math.log(rate)],
        "poisson_log_glm_lpmf": [n, *split(math.log(rate))],
        "rayleigh_lpdf": [abs(z) * scale, scale],
        "scaled_inv_chi_square_lpdf": [near(scale**2, shape), shape, scale],
        "skew_normal_lpdf": [mu + z * scale, mu, scale, size(-3, 6)],
        "std_normal_lpdf": [z],
        "student_t_lpdf": [mu + z * scale, shape, mu, scale],
        "uniform_lpdf": [mu, mu - scale, mu + scale],
        "weibull_lpdf": [near(scale, power**2), power, scale],
    }.get(name, [mu + z * scale, mu, scale])
