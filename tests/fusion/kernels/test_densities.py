"""Every density and GLM: with and without its constants, and where Stan throws."""

import functools
import math

import mpmath as mp
import numpy as np
import pytest

from stanforge_fusion.library import densities, ordinal
from tests.fusion.kernels import exact
from tests.fusion.kernels.density_program import DOMAINS, ROWS, SUITE, drawn, kernel, variables_of
from tests.system.true_densities import DENSITIES

# What `~` drops where every real argument is a parameter, if that is not nothing.
_BELL = -math.log(2 * math.pi) / 2
DROPPED = {
    "von_mises": lambda *_: 2 * _BELL,
    "binomial": lambda n, trials, *_: math.log(math.comb(trials, n)),
    "cauchy": lambda *_: -math.log(math.pi),
    "double_exponential": lambda *_: -math.log(2),
    "exp_mod_normal": lambda *_: -math.log(2),
    "neg_binomial_2_log_glm": lambda n, *_: -math.lgamma(n + 1),
    "normal": lambda *_: _BELL,
    "poisson": lambda n, *_: -math.lgamma(n + 1),
    "student_t": lambda *_: -math.log(math.pi) / 2,
    "yule_simon": lambda n, *_: math.lgamma(n),
}
DROPPED |= dict.fromkeys(
    ("binomial_logit", "binomial_logit_glm", "beta_binomial"), DROPPED["binomial"]
)
DROPPED |= dict.fromkeys(("normal_id_glm", "skew_normal", "std_normal"), DROPPED["normal"])
DROPPED |= dict.fromkeys(
    ("poisson_log", "poisson_log_glm", "beta_neg_binomial"), DROPPED["poisson"]
)


@pytest.fixture(scope="module")
def kernel_of(device):
    """A kernel is compiled again for each length of its loops, so those with loops stand alone."""
    of_names = functools.cache(functools.partial(kernel, device))
    plain = densities.UNIVARIATE
    return lambda name: of_names(plain if name in plain else (name,))


def rows_of(name, given):
    """Each row's arguments, as true_densities.py takes them."""
    for n in range(ROWS):
        whole = {"X": given["X"][n], "beta": given["beta"], "cuts": given["cuts"]}
        yield [it for each in variables_of(name) for it in whole.get(each, given[each][n : n + 1])]


def _ordered_probit(y, eta, *cuts):
    edges = [0, *(mp.ncdf(cut - eta) for cut in cuts), 1]
    return mp.log(edges[y] - edges[y - 1])


TRUE_DENSITIES = DENSITIES | {
    "ordered_logistic_lpmf": lambda y, eta, *cuts: DENSITIES["ordered_logistic_glm_lpmf"](
        y, eta, 1, *cuts
    ),
    "ordered_probit_lpmf": _ordered_probit,
    "beta_binomial_lpmf": lambda n, m, a, b: mp.log(
        mp.binomial(m, n) * mp.beta(n + a, m - n + b) / mp.beta(a, b)
    ),
    "von_mises_lpdf": lambda y, mu, k: k * mp.cos(y - mu) - mp.log(2 * mp.pi * mp.besseli(0, k)),
    "beta_neg_binomial_lpmf": lambda n, r, a, b: mp.log(
        mp.binomial(n + r - 1, n) * mp.beta(a + r, b + n) / mp.beta(a, b)
    ),
    "loglogistic_lpdf": lambda y, a, b: (
        DENSITIES["logistic_lpdf"](mp.log(y / a), 0, 1 / b) - mp.log(y)
    ),
    "yule_simon_lpmf": lambda n, a: mp.log(a * mp.beta(n, a + 1)),
}


def test_the_compiler_has_the_densities_of_the_conformance_suite():
    assert all(map(densities.has_kernel, SUITE.distributions))
    assert {*densities.UNIVARIATE, *densities.GLMS, *ordinal.ROWS} <= DOMAINS.keys()


@pytest.mark.parametrize("constants", [True, False], ids=["with constants", "without"])
@pytest.mark.parametrize("name", DOMAINS)
def test_the_density_and_its_gradient(kernel_of, name, constants):
    given = drawn(name)
    dropped = DROPPED.get(name[:-5]) if not constants else None
    constant = sum(dropped(*row) for row in rows_of(name, given)) if dropped else 0

    def total(**variables):
        return mp.fsum(TRUE_DENSITIES[name](*row) for row in rows_of(name, variables)) - constant

    parameters = [it for it in variables_of(name) if it[0] not in "iX"]
    exact.check(kernel_of(name)(given, constants), total, given, parameters)


@pytest.mark.parametrize("kappas", [[1e-9, 12, 19.99, 20.01, 3000], [2.5e7] * 5], ids=str)
def test_the_von_mises_on_both_sides_of_its_change_of_series(kernel_of, kappas):
    given = drawn("von_mises_lpdf") | {"x2": np.array(kappas)}

    def total(x0, x1, x2, **_):
        return mp.fsum(map(TRUE_DENSITIES["von_mises_lpdf"], x0, x1, x2))

    exact.check(kernel_of("von_mises_lpdf")(given), total, given, ["x0", "x1", "x2"])


def test_a_row_with_no_exposure_and_no_count_adds_nothing_to_the_poisson_glm(kernel_of):
    name = "poisson_log_glm_lpmf"
    given = drawn(name) | {"i0": np.zeros(ROWS, int), "x2": np.full(ROWS, -math.inf)}
    answer = kernel_of(name)(given)
    assert (answer.sum, *answer.gradient["beta"], *answer.gradient["x2"]) == (0,) * (2 + ROWS)


@pytest.mark.parametrize("name", DOMAINS)
def test_one_bad_argument_makes_the_sum_nan(kernel_of, name):
    for variable, domain in zip(variables_of(name), DOMAINS[name], strict=True):
        is_positive = domain.range[0] > 0 or domain.form == "integer"
        for bad in [-9] * is_positive + [math.nan, math.inf] * (domain.form != "integer"):
            given = drawn(name)
            given[variable][-1] = bad
            if name == "bernoulli_logit_lpmf" and bad == math.inf:
                given["i0"][-1] = 0  # which an infinite logit rules out
            assert math.isnan(kernel_of(name)(given).sum), (variable, bad)
