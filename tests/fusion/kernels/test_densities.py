"""Every density and GLM: with and without its constants, and where Stan throws."""

import functools
import math

import mpmath as mp
import pytest

from stanforge_fusion import densities
from tests.fusion.kernels import exact
from tests.fusion.kernels.density_program import DOMAINS, ROWS, SUITE, drawn, kernel, variables_of
from tests.system.true_densities import DENSITIES

# What `~` drops where every real argument is a parameter, if that is not nothing.
_BELL = -math.log(2 * math.pi) / 2
DROPPED = {
    "binomial": lambda n, trials, *_: math.log(math.comb(trials, n)),
    "cauchy": lambda *_: -math.log(math.pi),
    "double_exponential": lambda *_: -math.log(2),
    "exp_mod_normal": lambda *_: -math.log(2),
    "neg_binomial_2_log_glm": lambda n, *_: -math.lgamma(n + 1),
    "normal": lambda *_: _BELL,
    "poisson": lambda n, *_: -math.lgamma(n + 1),
    "student_t": lambda *_: -math.log(math.pi) / 2,
}
DROPPED |= dict.fromkeys(("binomial_logit", "binomial_logit_glm"), DROPPED["binomial"])
DROPPED |= dict.fromkeys(("normal_id_glm", "skew_normal", "std_normal"), DROPPED["normal"])
DROPPED |= dict.fromkeys(("poisson_log", "poisson_log_glm"), DROPPED["poisson"])


@pytest.fixture(scope="module")
def kernel_of(device):
    """A kernel is compiled again for each length of its loops, so those with loops stand alone."""
    of_names = functools.cache(functools.partial(kernel, device))
    return lambda name: of_names(densities.UNIVARIATE if name in densities.UNIVARIATE else (name,))


def rows_of(name, given):
    """Each row's arguments, as true_densities.py takes them."""
    for n in range(ROWS):
        whole = {"X": given["X"][n], "beta": given["beta"], "cuts": given["cuts"]}
        yield [it for each in variables_of(name) for it in whole.get(each, given[each][n : n + 1])]


def true_density(name):
    if name == "ordered_logistic_lpmf":
        return lambda y, eta, *cuts: DENSITIES["ordered_logistic_glm_lpmf"](y, eta, 1, *cuts)
    return DENSITIES[name]


def test_the_compiler_has_the_densities_of_the_conformance_suite():
    assert {it for it in SUITE.distributions if not densities.has_kernel(it)} == {
        "categorical_logit_glm_lpmf"
    }
    assert {*densities.UNIVARIATE, *densities.GLMS} <= SUITE.distributions.keys()


@pytest.mark.parametrize("constants", [True, False], ids=["with constants", "without"])
@pytest.mark.parametrize("name", DOMAINS)
def test_the_density_and_its_gradient(kernel_of, name, constants):
    given = drawn(name)
    dropped = DROPPED.get(name[:-5]) if not constants else None
    constant = sum(dropped(*row) for row in rows_of(name, given)) if dropped else 0

    def total(**variables):
        return mp.fsum(true_density(name)(*row) for row in rows_of(name, variables)) - constant

    parameters = [it for it in variables_of(name) if it[0] not in "iX"]
    exact.check(kernel_of(name)(given, constants), total, given, parameters)


@pytest.mark.parametrize("name", DOMAINS)
def test_one_bad_argument_makes_the_sum_nan(kernel_of, name):
    for variable, domain in zip(variables_of(name), DOMAINS[name], strict=True):
        is_positive = domain.range[0] > 0 or domain.form == "integer"
        for bad in [-9] * is_positive + [math.nan, math.inf] * (domain.form != "integer"):
            given = drawn(name)
            given[variable][-1] = bad
            assert math.isnan(kernel_of(name)(given).sum), (variable, bad)
