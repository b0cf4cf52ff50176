"""An expression in Stan's functions, evaluated by mpmath from their definitions."""

import operator
from dataclasses import replace
from functools import cache

import mpmath as mp
import numpy as np

from tests.fusion.kernels.edges.other_tails import OTHER_AREAS
from tests.fusion.kernels.rule_cases import REALS
from tests.fusion.kernels.test_densities import TRUE_DENSITIES
from tests.fusion.kernels.true_tails import AREAS

DIGITS = 50
# A function on the edge of its domain is its limit from inside, so this stands for 0.
NEARLY_NOTHING = mp.mpf(10) ** -500


def _tails(family, area):
    return {
        f"{family}_cdf": lambda *it: area(False, *it),
        f"{family}_lcdf": lambda *it: mp.log(area(False, *it)),
        f"{family}_lccdf": lambda *it: mp.log(area(True, *it)),
    }


def _ordered(cdf, y, eta, cuts):
    low, high = [-mp.inf, *cuts, mp.inf][y - 1 : y + 1]
    return mp.log(
        cdf(eta - low) - cdf(eta - high) if low > eta else cdf(high - eta) - cdf(low - eta)
    )


def _orderings(counts):
    return mp.loggamma(sum(counts) + 1) - sum(mp.loggamma(it + 1) for it in counts)


def _log_beta(shapes):
    return sum(map(mp.loggamma, shapes)) - mp.loggamma(sum(shapes))


def _log_sum_exp(*terms):
    return mp.log(sum(map(mp.exp, np.hstack(terms))))


_SCALARS = {name: case.function for (name, _), case in REALS.items()}
FUNCTIONS = {
    **_SCALARS,
    **TRUE_DENSITIES,
    **{name: it for each in (AREAS | OTHER_AREAS).items() for name, it in _tails(*each).items()},
    **dict.fromkeys(("multiply", "elt_multiply"), operator.mul),
    **dict.fromkeys(("divide", "elt_divide"), operator.truediv),
    **dict.fromkeys(("vector_of", "array_of"), lambda *it: np.array(it, object)),
    "matrix_of": operator.pos,
    "add": operator.add,
    "poisson_log_glm_lpmf": lambda n, x, a, b: TRUE_DENSITIES["poisson_log_lpmf"](n, a + x * b[0]),
    "ordered_logistic_glm_lpmf": lambda y, x, b, cuts: _ordered(
        _SCALARS["inv_logit"], y, x * b[0], cuts
    ),
    "log_sum_exp": _log_sum_exp,
    "log_mix": lambda p, *it: (
        _SCALARS["log_mix"](p, *it) if it[1:] else _log_sum_exp(it[0] + list(map(mp.log, p)))
    ),
    "inv_cloglog": lambda x: -mp.expm1(-mp.exp(x)),
    "gamma_p": lambda a, x: AREAS["gamma"](False, x, a, 1),
    "gamma_q": lambda a, x: AREAS["gamma"](True, x, a, 1),
    "inc_beta": lambda a, b, x: AREAS["beta"](False, x, a, b),
    "binomial_coefficient_log": _SCALARS["lchoose"],
    "ordered_logistic_lpmf": lambda *it: _ordered(_SCALARS["inv_logit"], *it),
    "ordered_probit_lpmf": lambda *it: _ordered(mp.ncdf, *it),
    "categorical_lpmf": lambda ys, p: sum(mp.log(p[y - 1]) for y in np.atleast_1d(ys)),
    "categorical_logit_lpmf": lambda y, t: t[y - 1] - _log_sum_exp(t),
    "multinomial_lpmf": lambda ns, p: _orderings(ns) + mp.fdot(ns, map(mp.log, p)),
    "dirichlet_lpdf": lambda p, a: mp.fdot(a - 1, map(mp.log, p)) - _log_beta(a),
    "dirichlet_multinomial_lpmf": lambda ns, a: _orderings(ns) + _log_beta(ns + a) - _log_beta(a),
}


def _inside(number):
    if isinstance(number, int):
        return number
    return NEARLY_NOTHING if number == 0 else mp.mpf(number)


def _function(case):
    code = compile(case.text.replace("|", ","), case.text, "eval")
    return lambda point: eval(code, FUNCTIONS, dict(zip(case.variables, point, strict=True)))


def gradient(case, point):
    """The value, and the derivative by each parameter. One at 0 is from above."""
    return _gradient(replace(case, points=()), tuple(point))


@cache
def _gradient(case, point):
    with mp.workdps(DIGITS):
        function, exact = _function(case), list(map(_inside, point))
        for at in case.parameters:  # a probability of 1 is on an edge too
            exact[at] -= (point[at] == 1) * mp.mpf(10) ** (5 - DIGITS)
        found = [function(exact)]
        for at in case.parameters:
            step = (-abs(point[at]) or 1) * mp.mpf(10) ** (-DIGITS // 2)
            moved = function([*exact[:at], exact[at] + step, *exact[at + 1 :]])
            found.append((moved - found[0]) / step)
        return np.array([float(mp.re(each)) for each in found])


def along(case, point, direction):
    """The value, and three derivatives along a line."""
    function = _function(case)

    def moved(t):
        return function(
            [x + t * by if by else _inside(x) for x, by in zip(point, direction, strict=True)]
        )

    with mp.workdps(DIGITS + 10):
        step = mp.mpf(10) ** -14
        values = np.array([moved(it * step) for it in range(4)])
        return np.array([float(np.diff(values, order)[0] / step**order) for order in range(4)])
