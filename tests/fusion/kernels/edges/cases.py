"""Expressions, and points on the edge of a domain or at large arguments where each is finite.

x0, d1 and i2 are a parameter, a real of the data and an integer, and the digit is the place in a
point. An expression is valid in Stan, and with commas for its bars, in C++ and in Python.
"""

import os
import re
from dataclasses import dataclass
from itertools import combinations
from random import Random

from tests.fusion.kernels.edges.other_tails import OTHER_AREAS, hard_tail
from tests.fusion.kernels.true_tails import AREAS

POINTS = int(os.environ.get("STANFORGE_HARD_TAILS", "4"))


@dataclass(frozen=True)
class Case:
    text: str
    points: list
    fused: bool = True
    vectors: tuple = ()
    """Each names the variables that are also tried as vectors, together."""

    @property
    def variables(self):
        return sorted(set(re.findall(r"\b[xdi]\d\b", self.text)), key=lambda it: it[1])

    @property
    def parameters(self):
        return [at for at, it in enumerate(self.variables) if it[0] == "x"]

    def __str__(self):
        return self.text


def _on_cpu(text, points, **more):
    return Case(text, points, fused=False, **more)


def _call(name, point):
    first, *rest = (f"{'i' if isinstance(it, int) else 'x'}{at}" for at, it in enumerate(point))
    return f"{name}({first}{' | ' * bool(rest)}{', '.join(rest)})"


def _of(name, *points, **more):
    return Case(_call(name, points[0]), list(points), **more)


DENSITY_EDGES = [
    Case("poisson_lpmf(i0 | x1 * d3 / (x2 + d3))", [(0, 3.0, 2.0, 0.0), (2, 3.0, 2.0, 1.0)]),
    _of("poisson_lpmf", (0, 0.0), (2000, 1900.0), vectors=("i0", "x1", "i0 x1")),
    Case("poisson_log_lpmf(i0 | add(x1, log(d2)))", [(0, 0.3, 0.0)], vectors=("i0", "i0 d2")),
    Case("poisson_log_lpmf(i0 | log(multiply(x1, d2)))", [(0, 0.3, 0.0)], vectors=("d2",)),
    _on_cpu(
        "poisson_log_glm_lpmf(i0 | matrix_of(d1), log(x2 * d3), vector_of(x4))",
        [(0, 0.5, 1.5, 0.0, 0.3)],
    ),
    _of("bernoulli_lpmf", (0, 0.0), (1, 1.0), vectors=("i0 x1",)),
    _of("binomial_lpmf", (0, 9, 0.0), (9, 9, 1.0), (0, 0, 0.0), (0, 5000, 0.0), (5000, 5000, 1.0)),
    Case(
        "bernoulli_logit_lpmf(i0 | multiply(x1, add(x2, log(d3))))",
        [(0, 1.5, 0.3, 0.0), (1, -1.5, 0.3, 0.0), (1, 1.5, 0.3, 2.0)],
        vectors=("i0 d3",),
    ),
    Case("beta_lpdf(x0 | d1, x2)", [(0.0, 1.0, 2.5), (0.0, 1.0, 5000.0)], vectors=("x0",)),
    Case("beta_lpdf(x0 | x1, d2)", [(1.0, 2.5, 1.0), (1.0, 1.0, 1.0)]),
    Case("weibull_lpdf(x0 | d1, x2)", [(0.0, 1.0, 2.5), (0.5, 1.0, 2.5)], vectors=("x0",)),
    Case("chi_square_lpdf(x0 | d1)", [(0.0, 2.0)]),
    _of("exponential_lpdf", (0.0, 2.5)),
    _of("von_mises_lpdf", (0.3, 1.0, 0.0), (0.3, 0.31, 900.0)),
    Case("multinomial_lpmf(array_of(i0, i1) | vector_of(x2, 1 - x2))", [(0, 4, 0.0), (4, 0, 1.0)]),
    _on_cpu("categorical_lpmf(array_of(i0, i0) | vector_of(x1, 1 - x1))", [(2, 0.0), (1, 1.0)]),
    Case("dirichlet_lpdf(vector_of(x0, 1 - x0) | vector_of(d1, x2))", [(0.0, 1.0, 2.5)]),
    Case(
        "ordered_probit_lpmf(i0 | x1, vector_of(x2, x3))",
        [(y, eta, -0.4, 1.1) for y in (1, 2, 3) for eta in (-50.0, 0.0, 50.0)],
    ),
    Case(
        "ordered_logistic_lpmf(i0 | x1, vector_of(x2, x3))",
        [(y, eta, -0.4, 1.1) for y in (1, 2, 3) for eta in (-800.0, 0.0, 800.0)]
        + [(2, 30.0, 0.25, 0.25 + 1e-9)],
    ),
]

LARGE_ARGUMENTS = [
    _of(
        "beta_binomial_lpmf",
        (3, 9, 3e11, 7e11),
        (0, 9, 2000.0, 0.01),
        (30100, 100000, 300.0, 700.0),
        (3, 9, 150.0, 250.0),
    ),
    _of(
        "beta_neg_binomial_lpmf", (3, 2.5, 3e11, 7e11), (0, 5e9, 1e10, 2.5), (40000, 2.5, 1.5, 3.5)
    ),
    Case("dirichlet_multinomial_lpmf(array_of(i0, i1) | vector_of(x2, x3))", [(3, 6, 3e11, 7e11)]),
    _of("loglogistic_lpdf", (1.01e4, 1e4, 90.0), (1e9, 1.0, 40.0)),
    Case("lbeta(x0, x1)", [(1e12, 2.5), (0.01, 150.0)]),
    Case("binomial_coefficient_log(x0, d1)", [(1e12, 2.5), (150.0, 149.0)]),
    Case("log(inv_cloglog(x0))", [(-20.0,), (-50.0,), (2.0,)], vectors=("x0",)),
    Case("log(Phi(x0))", [(-4.99,), (-30.0,)]),
    Case("x1 * exp(x0) / (1 + exp(x0))", [(400.0, 2.0), (-400.0, 2.0)]),
    _on_cpu("log(gamma_p(x0, x1))", [(0.1, 1.5), (400.0, 350.0), (50.0, 3.0)]),
    _on_cpu("log(gamma_q(x0, x1))", [(100.0, 120.0), (400.0, 450.0), (2.5, 90.0)]),
    _on_cpu("log(inc_beta(x0, x1, x2))", [(900.0, 700.0, 0.5), (0.5, 3000.0, 1e-4)]),
    _of(
        "beta_binomial_lcdf",
        *((80, 120, 300.0, 40.0), (3, 9, 1.0, 1.0), (64, 128, 2.5, 1.5), (64, 129, 2.5, 1.5)),
        *((5, 120, 1e9, 0.5), (115, 120, 0.5, 1e9), (400, 1000, 2.0, 3.0)),
    ),
    _on_cpu(
        "log_diff_exp(beta_binomial_lcdf(i0 | i2, x3, x4), beta_binomial_lcdf(i1 | i2, x3, x4))",
        [(70, 60, 120, 40.0, 300.0)],
    ),
    _on_cpu(
        "log_diff_exp(skew_normal_lcdf(d0 | x2, 1, x3), skew_normal_lcdf(d1 | x2, 1, x3))",
        [(9.0, 8.0, 0.5, 2.0), (3.0, 2.0, 0.5, -4.0)],
    ),
]

# A dose of 0, an impossible component, and their like.
CHAINS = [
    Case("inv_logit(multiply(x0, log(d1)))", [(1.5, 0.0), (-1.5, 0.0)], vectors=("x0", "d1")),
    Case("exp(elt_multiply(x0, log(multiply(x1, d2))))", [(1.5, 0.7, 0.0)], vectors=("x0 d2",)),
    Case("exp(fma(x0, log(d1), x2))", [(1.5, 0.0, 0.3)], vectors=("d1", "x0 d1 x2")),
    Case("inv(add(1, pow(elt_divide(x0, d1), x2)))", [(2.0, 0.0, 1.5)], vectors=("d1", "x0 d1 x2")),
    Case("pow(divide(x0, d1), x2)", [(2.0, 0.0, -1.5)], vectors=("x0",)),
    Case("pow(x0, d1)", [(0.0, 1.0), (0.0, 2.0), (0.0, 3.5)], vectors=("x0", "x0 d1")),
    Case("pow(x0, x1)", [(0.0, 1.0), (0.0, 2.5)], vectors=("x0", "x0 x1")),
    Case("pow(multiply(x0, d1), x2)", [(2.0, 0.0, 0.3)], vectors=("d1",)),
    Case("cbrt(multiply(x0, d1))", [(2.0, 0.0)], vectors=("d1",)),
    Case("sqrt(multiply(x0, d1))", [(2.0, 0.0)], vectors=("d1",)),
    Case("hypot(x0 * d1, x2 * d1)", [(2.0, 0.0, 0.3)]),
    Case("lmultiply(d0, x1)", [(0.0, 0.0)], vectors=("d0", "x1", "d0 x1")),
    Case("multiply_log(d0, x1)", [(0.0, 0.0)], vectors=("d0 x1",)),
    Case("log_sum_exp(log(x0 * d1), x2)", [(2.0, 0.0, 0.3)]),
    Case("log_sum_exp(log_sum_exp(log(x0 * d1), x0 + log(d1)), x2)", [(2.0, 0.0, 0.3)]),
    Case("log_sum_exp(vector_of(log(x0 * d1), x2, log(x0 * d1)))", [(2.0, 0.0, 0.3)]),
    Case("log_sum_exp(log_sum_exp(vector_of(log(x0 * d1), log(d1))), x2)", [(2.0, 0.0, 0.3)]),
    Case("log_sum_exp(log1m(inv_logit(x0)), x1)", [(90.0, 0.3)]),
    Case("log_sum_exp(poisson_lpmf(i0 | x1 * d2), x3)", [(2, 1.5, 0.0, 0.3)]),
    Case("log_diff_exp(x2, log(x0 * d1))", [(2.0, 0.0, 0.3)]),
    Case(
        "log_diff_exp(weibull_lcdf(d0 | x2, x3), weibull_lcdf(d1 | x2, x3))", [(2.0, 0.0, 1.5, 3.0)]
    ),
    Case("log_mix(x0, log(x1 * d2), x3)", [(0.3, 2.0, 0.0, -1.0)]),
    Case("log_mix(x0, x1, x2)", [(0.0, -1.0, -3.0), (1.0, -1.0, -3.0), (0.0, -3.0, -1.0)]),
    Case("log_mix(d0, x1, x2)", [(0.0, -1.0, -900.0), (1.0, -900.0, -1.0)]),
    _on_cpu("log_mix(vector_of(x0, 1 - x0), vector_of(log(x1 * d2), x3))", [(0.3, 2.0, 0.0, -1.0)]),
]

TAIL_EDGES = [
    _of("poisson_lcdf", (0, 0.0), (3, 0.0)),
    _of("binomial_lcdf", (0, 9, 0.0), (3, 9, 0.0)),
    _of("binomial_lccdf", (8, 9, 1.0), (3, 9, 1.0)),
    _of("exponential_lccdf", (0.0, 2.5)),
    Case("gamma_lccdf(x0 | d1, x2)", [(0.0, 1.0, 2.5), (0.0, 2.0, 2.5)]),
    Case("weibull_lccdf(x0 | d1, x2)", [(0.0, 1.0, 2.5), (0.0, 2.0, 2.5)]),
    Case("beta_lccdf(x0 | d1, x2)", [(0.0, 1.0, 2.5)]),
    Case("beta_lcdf(x0 | x1, d2)", [(1.0, 2.5, 1.0)]),
    _of("rayleigh_lccdf", (0.0, 2.5), fused=False),
    _of("pareto_lccdf", (1.0, 2.0, 2.5), fused=False),
    # On each side of each change of formula.
    _of(
        "skew_normal_lcdf",
        *((0.5, 0.5, 2.0, 3.0), (-1.0, 0.5, 2.0, 0.0), (0.1, 0.5, 2.0, -900.0)),
        *((z, 0.5, 1.0, alpha) for z in (-2.45, -2.55) for alpha in (0.999, 1.001)),
    ),
    _of("exp_mod_normal_lccdf", (-4.0, 0.5, 1.0, 0.04), (-4.0, 0.5, 1.0, 0.06)),
    _of("von_mises_lccdf", (-1.74, -1.128, 18.28), (-2.5, 0.5, 18.28)),
]

_LACKED = ("beta_proportion_cdf", "loglogistic_lcdf", "loglogistic_lccdf")
# Each call adds to the time of a compile, so those of closed_tails.cl are tried on the CPU alone.
_IN_KERNELS = (
    "beta_binomial", "beta_neg_binomial", "exp_mod_normal", "skew_normal", "von_mises",
    "yule_simon",
)  # fmt: skip


def _drawn(family, kind, count):
    random = Random(f"{family}_{kind}")
    points = [hard_tail(family, random) for _ in range(count)]
    return _of(f"{family}_{kind}", *points, fused=family in _IN_KERNELS and kind != "cdf")


OTHER_TAILS = [
    _drawn(family, kind, 1 if kind == "cdf" else POINTS)
    for family in OTHER_AREAS
    for kind in ("lcdf", "lccdf", "cdf")
    if f"{family}_{kind}" not in _LACKED
]

# Stan has a template for each mix of vectors and of data, and a repair can break any one of them.
_UNARY = (
    "acos", "asin", "asinh", "atan", "atanh", "cos", "cosh", "erf", "erfc", "exp2", "expm1",
    "inv_sqrt", "inv_square", "lgamma", "log10", "log1m", "log1m_inv_logit", "log1p", "log1p_exp",
    "log2", "log_inv_logit", "logit", "Phi", "Phi_approx", "sin", "sinh", "square", "tan", "tanh",
    "tgamma", "acosh", "log1m_exp",
)  # fmt: skip


def _mixes(name, *arguments):
    for given in arguments:
        names = given.split()
        vectors = [" ".join(it) for size in (1, 2, 3) for it in combinations(names, size)]
        if name.endswith("multiply") and name != "lmultiply":
            vectors = [it for it in vectors if (" " in it) == name.startswith("elt_")]
        elif name == "divide":
            vectors = names[:1]
        point = (0.7, 1.3, 0.4)[: len(names)]
        yield _on_cpu(f"{name}({', '.join(names)})", [point], vectors=tuple(vectors))


_BINARY = ("multiply", "elt_multiply", "divide", "elt_divide", "pow", "lmultiply")
EDITED = [
    *(
        _on_cpu(f"{it}(x0)", [({"acosh": 1.4, "log1m_exp": -0.4}.get(it, 0.4),)], vectors=("x0",))
        for it in _UNARY
    ),
    *(it for name in _BINARY for it in _mixes(name, "x0 x1", "x0 d1", "d0 x1")),
    *_mixes("fma", "x0 x1 x2"),
    _on_cpu("pow(x0, i1)", [(0.0, 1), (0.7, 3)], vectors=("x0 i1",)),
]

FIRST_ORDER = DENSITY_EDGES + LARGE_ARGUMENTS + CHAINS + TAIL_EDGES + OTHER_TAILS + EDITED


def _plain(family):
    drawn, reals = hard_tail(family, Random(1)), iter((0.6, 0.45, 0.8, 0.35))
    return tuple(3 + 4 * at if isinstance(it, int) else next(reals) for at, it in enumerate(drawn))


# What a likelihood of laplace_marginal meets. Its search for the mode starts at 0.
_LINE = (-45.0, -2.5, 0.0, 2.5, 45.0)
_CLASSES = [(y, eta, -0.4, 1.1) for y in (1, 2, 3) for eta in _LINE]
HIGHER_ORDER = [
    Case(
        "ordered_logistic_lpmf(i0 | x1, vector_of(x2, x3))",
        [*_CLASSES, (2, -800.0, 0.0, 1.0)],
        vectors=("i0 x1",),
    ),
    Case("ordered_probit_lpmf(i0 | x1, vector_of(x2, x3))", _CLASSES),
    Case(
        "ordered_logistic_glm_lpmf(i0 | matrix_of(1), vector_of(x1), vector_of(x2, x3))", _CLASSES
    ),
    Case("categorical_logit_lpmf(i0 | vector_of(x1, x2))", [(1, 0.0, 0.0), (2, 900.0, 899.0)]),
    Case(
        "poisson_lpmf(i0 | multiply(exp(x1), d2))",
        [(0, 0.0, 0.0), (2, 0.5, 3.0)],
        vectors=("i0 x1",),
    ),
    Case(
        "poisson_log_lpmf(i0 | add(x1, log(d2)))",
        [(0, 0.0, 0.0), (2, 0.5, 3.0)],
        vectors=("i0 x1",),
    ),
    Case(
        "multinomial_lpmf(array_of(i0, i1) | vector_of(x2 * d3, 1 - x2 * d3))", [(0, 4, 0.3, 0.0)]
    ),
    Case("dirichlet_lpdf(vector_of(x0, 1 - x0) | vector_of(x1, x2))", [(0.3, 1.0, 2.5)]),
    Case("dirichlet_multinomial_lpmf(array_of(i0, i1) | vector_of(x2, x3))", [(0, 6, 2.0, 300.0)]),
    Case("bernoulli_logit_lpmf(i0 | x1)", [(y, t) for y in (0, 1) for t in (*_LINE, 800.0)]),
    Case("binomial_logit_lpmf(i0 | i1, x2)", [(y, 9, t) for y in (0, 9) for t in (*_LINE, 800.0)]),
    Case("neg_binomial_2_log_lpmf(i0 | x1, x2)", [(y, t, 2.5) for y in (0, 9) for t in _LINE]),
    Case("log_sum_exp(vector_of(x0, x1))", [(-900.0, -901.0), (0.0, 0.0)]),
    Case("log_mix(x0, x1, x2)", [(0.3, -900.0, -901.0), (0.3, 0.0, 0.0)]),
    *(
        Case(f"{family}_{kind}(d0 | x1, x2)", [(0.0, t, 1.2) for t in _LINE])
        for family in ("normal", "logistic", "cauchy")
        for kind in ("lcdf", "lccdf")
    ),
    Case("student_t_lcdf(d0 | x1, x2, 1)", [(0.0, 4.5, t) for t in (*_LINE, 1e-4, 3e-4)]),
    Case("weibull_lcdf(d0 | x1, exp(x2))", [(1.0, 1.5, t) for t in _LINE]),
    Case("gamma_lccdf(d0 | x1, exp(x2))", [(1.0, 2.0, t) for t in (-2.5, 0.0, 7.0)]),
    Case("neg_binomial_2_lccdf(i0 | exp(x1), x2)", [(3, t, 2.0) for t in _LINE]),
    Case("beta_binomial_lcdf(i0 | i1, x2, x3)", [(80, 120, 300.0, 40.0)]),
    Case(
        "skew_normal_lcdf(d0 | x1, 1, x2)",
        [*((0.0, t, 2.0) for t in _LINE), (0.0, 0.0, -0.5), (0.0, 1.5, 0.0)],
    ),
    *(
        _of(f"{family}_{'cdf' if family == 'loglogistic' else 'lccdf'}", _plain(family))
        for family in AREAS | OTHER_AREAS
    ),
]
