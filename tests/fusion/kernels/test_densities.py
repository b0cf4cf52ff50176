"""Every density and GLM. Most share one kernel, whose data choose among them."""

import functools
import math
from string import Template

import mpmath as mp
import numpy as np
import pytest

from provision.verify.conformance.cases import load_suite
from stanforge_fusion import densities
from tests.fusion.kernels import exact
from tests.fusion.kernels.sweeps import Kernel
from tests.system.true_densities import DENSITIES

SUITE = load_suite()
ARGUMENTS = {
    name: SUITE.distributions[name].arguments
    for name in (*densities.UNIVARIATE, *densities.GLMS, "ordered_logistic_glm_lpmf")
} | {"ordered_logistic_lpmf": ("category", "real", "cuts")}
DOMAINS = {
    name: [SUITE.domains[it.partition("[")[0]] for it in arguments]
    for name, arguments in ARGUMENTS.items()
}
ROWS = 5
PROGRAM = Template("""
data { int N, which; array[N] int i0, i1; matrix[N, 1] X; }
parameters { vector[N] x0, x1, x2, x3, x4, reached; vector[1] beta; vector[3] cuts; }
model { for (n in 1 : N) if (reached[n] > 0) { $statements } }
""")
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


def variables_of(name):
    """One for each argument."""
    found = []
    for at, text in enumerate(ARGUMENTS[name]):
        domain, _, sizes = text.rstrip("]").partition("[")
        plain = f"i{at}" if SUITE.domains[domain].form == "integer" else f"x{at}"
        found.append("cuts" if domain == "cuts" else {"n,k": "X", "k": "beta"}.get(sizes, plain))
    return found


def _statement(name):
    written = {"X": "X[n : n]", "beta": "beta", "cuts": "cuts"}
    outcome, *rest = (written.get(it, f"{it}[n]") for it in variables_of(name))
    return f"{outcome} ~ {name[:-5]}({', '.join(rest)});"


@pytest.fixture(scope="module")
def kernel_of(device, translated):
    """A kernel is compiled again for each length of its loops, so those with loops stand alone."""

    @functools.cache
    def of_names(*names):
        chosen = (f"if (which == {[*DOMAINS].index(it)}) {_statement(it)}" for it in names)
        return Kernel(device, translated(PROGRAM.substitute(statements="\n".join(chosen))))

    return lambda name: of_names(*densities.UNIVARIATE if name in densities.UNIVARIATE else [name])


def drawn(name):
    random, shapes = np.random.default_rng(1), {"X": (ROWS, 1), "beta": 1, "cuts": 3}
    names = ("i0", "i1", "x0", "x1", "x2", "x3", "x4", "reached", *shapes)
    given = {it: np.ones(shapes.get(it, ROWS)) for it in names}
    for variable, domain in zip(variables_of(name), DOMAINS[name], strict=True):
        values = random.uniform(*domain.range, shapes.get(variable, ROWS))
        given[variable] = values.round().astype(int) if domain.form == "integer" else values
    return given | {"cuts": np.sort(given["cuts"]), "N": ROWS, "which": [*DOMAINS].index(name)}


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
