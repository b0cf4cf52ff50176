"""For each rule, the function from its definition, and where to try it."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from math import inf, nan

import mpmath as mp


@dataclass(frozen=True)
class Case:
    function: Callable
    points: list
    """Where it is smooth. A float stands for a real argument, and an int for an integer."""
    refused: tuple = ()
    """Where Stan throws."""
    edges: tuple = ()
    """A point, and then the value and the derivatives that Stan gives there."""


def _logistic(t):
    return 1 / (1 + mp.exp(-t))


def _owens_t(h, a):
    area = mp.quad(lambda t: mp.exp(-((h * mp.tan(t)) ** 2) / 2), [0, mp.atan(a)])
    return mp.exp(-h * h / 2) * area / (2 * mp.pi)


def _truncated(x):
    return mp.sign(x) * mp.floor(abs(x))


def _each(*numbers):
    return [(each,) for each in numbers]


LINE, WIDE = _each(-2.3, 0.4, 1.7), _each(-35.0, -2.3, 1e-9, 1.7, 35.0)
POSITIVE, UNIT = _each(1e-6, 0.4, 23.5), _each(-0.93, 0.02, 0.6)
PAIRS = [(1.3, -0.4), (-2.1, 0.7), (0.3, 2.9)]
POSITIVE_PAIRS = [(1.3, 0.4), (0.02, 7.5), (310.5, 42.25)]
FALLING = [(1.3, -0.4), (-2.1, -2.1001), (3.0, -30.0)]
WHOLE_PAIRS = [(7, 2), (-7, 2), (7, -2), (3, 3), (0, 5)]
COMPARED = [(1.25, 1.75), (1.75, 1.25), (1.5, 1.5), (nan, 1.0)]

_ABSOLUTE = Case(abs, LINE, edges=[((0.0,), 0, 0)])
_TIMES_LOG = Case(lambda a, b: a * mp.log(b), POSITIVE_PAIRS, edges=[((0.0, 0.0), 0)])
_WHOLE_QUOTIENT = Case(lambda i, j: int(i / j), WHOLE_PAIRS, [(1, 0)])

REALS = {
    ("Plus__", 2): Case(operator.add, PAIRS),
    ("Minus__", 2): Case(operator.sub, PAIRS),
    ("Times__", 2): Case(operator.mul, PAIRS),
    ("Divide__", 2): Case(operator.truediv, PAIRS, edges=[((-1.0, 0.0), -inf)]),
    ("PMinus__", 1): Case(operator.neg, LINE),
    ("PPlus__", 1): Case(operator.pos, LINE),
    ("fma", 3): Case(lambda a, b, c: a * b + c, [(1.3, -0.4, 2.2)]),
    ("pow", 2): Case(mp.power, [(1.3, -0.4), (0.3, 2.9)], edges=[((0.0, 2.5), 0, 0, 0)]),
    ("square", 1): Case(lambda x: x * x, LINE),
    ("cube", 1): Case(lambda x: x**3, LINE),
    ("fourth_power", 1): Case(lambda x: x**4, LINE),
    ("sqrt", 1): Case(mp.sqrt, POSITIVE, edges=[((0.0,), 0, 0), ((-1.0,), nan)]),
    ("cbrt", 1): Case(lambda x: mp.sign(x) * mp.cbrt(abs(x)), LINE),
    ("inv", 1): Case(lambda x: 1 / x, LINE),
    ("inv_sqrt", 1): Case(lambda x: 1 / mp.sqrt(x), POSITIVE),
    ("inv_square", 1): Case(lambda x: x**-2, LINE),
    ("hypot", 2): Case(mp.hypot, PAIRS),
    ("abs", 1): _ABSOLUTE,
    ("fabs", 1): _ABSOLUTE,
    ("fmax", 2): Case(max, PAIRS, edges=[((1.0, 1.0), 1, 0, 1), ((2.0, nan), 2, 1, 0)]),
    ("fmin", 2): Case(min, PAIRS, edges=[((1.0, 1.0), 1, 0, 1), ((nan, 2.0), 2, 0, 1)]),
    ("fdim", 2): Case(lambda a, b: max(a - b, 0), PAIRS, edges=[((1.0, 1.0), 0, 0, 0)]),
    ("fmod", 2): Case(lambda a, b: a - b * _truncated(a / b), [(1.3, -0.4), (-2.2, 0.7)]),
    ("floor", 1): Case(mp.floor, LINE),
    ("ceil", 1): Case(mp.ceil, LINE),
    ("round", 1): Case(mp.nint, LINE, edges=[((2.5,), 3, 0), ((-0.5,), -1, 0)]),
    ("trunc", 1): Case(_truncated, LINE),
    ("step", 1): Case(lambda x: int(x > 0), LINE, edges=[((0.0,), 1, 0)]),
    ("exp", 1): Case(mp.exp, WIDE),
    ("exp2", 1): Case(lambda x: 2**x, WIDE),
    ("expm1", 1): Case(mp.expm1, WIDE),
    ("log", 1): Case(mp.log, POSITIVE, edges=[((0.0,), -inf), ((-1.0,), nan)]),
    ("log2", 1): Case(lambda x: mp.log(x, 2), POSITIVE),
    ("log10", 1): Case(mp.log10, POSITIVE),
    ("log1p", 1): Case(mp.log1p, UNIT, _each(-1.01), [((-1.0,), -inf), ((nan,), nan)]),
    ("log1m", 1): Case(lambda x: mp.log(1 - x), UNIT, _each(1.01), [((1.0,), -inf)]),
    ("lmultiply", 2): _TIMES_LOG,
    ("multiply_log", 2): _TIMES_LOG,
    ("sin", 1): Case(mp.sin, WIDE),
    ("cos", 1): Case(mp.cos, WIDE),
    ("tan", 1): Case(mp.tan, WIDE),
    ("asin", 1): Case(mp.asin, UNIT, edges=[((1.5,), nan)]),
    ("acos", 1): Case(mp.acos, UNIT, edges=[((1.5,), nan)]),
    ("atan", 1): Case(mp.atan, WIDE),
    ("atan2", 2): Case(mp.atan2, PAIRS),
    ("sinh", 1): Case(mp.sinh, WIDE),
    ("cosh", 1): Case(mp.cosh, WIDE),
    ("tanh", 1): Case(mp.tanh, WIDE),
    ("asinh", 1): Case(mp.asinh, WIDE),
    ("acosh", 1): Case(mp.acosh, _each(1.01, 23.5), _each(0.99), [((1.0,), 0)]),
    ("atanh", 1): Case(mp.atanh, UNIT, _each(1.01, -1.01), [((1.0,), inf)]),
    ("logit", 1): Case(lambda p: mp.log(p / (1 - p)), _each(1e-6, 0.4, 0.99)),
    ("inv_logit", 1): Case(_logistic, WIDE, edges=[((-800.0,), 0, 0), ((800.0,), 1, 0)]),
    ("inv_cloglog", 1): Case(lambda x: 1 - mp.exp(-mp.exp(x)), LINE),
    ("log_inv_logit", 1): Case(lambda x: mp.log(_logistic(x)), [*WIDE, (-800.0,)]),
    ("log1m_inv_logit", 1): Case(lambda x: mp.log(_logistic(-x)), [*WIDE, (800.0,)]),
    ("log1p_exp", 1): Case(lambda x: mp.log1p(mp.exp(x)), [*WIDE, (800.0,)]),
    ("log1m_exp", 1): Case(
        lambda x: mp.log(1 - mp.exp(x)), _each(-1e-9, -0.4, -30.0), edges=[((0.5,), nan)]
    ),
    ("log_sum_exp", 2): Case(
        lambda a, b: mp.log(mp.exp(a) + mp.exp(b)),
        [*PAIRS, (900.0, 901.0), (-900.0, 2.0)],
        edges=[((-inf, 2.0), 2, 0, 1), ((-inf, -inf), -inf)],
    ),
    ("log_diff_exp", 2): Case(
        lambda a, b: mp.log(mp.exp(a) - mp.exp(b)),
        FALLING,
        edges=[((1.0, 1.0), -inf), ((1.0, 2.0), nan), ((2.0, -inf), 2, 1, 0)],
    ),
    ("log_inv_logit_diff", 2): Case(lambda a, b: mp.log(_logistic(a) - _logistic(b)), FALLING),
    ("log_mix", 3): Case(
        lambda p, a, b: mp.log(p * mp.exp(a) + (1 - p) * mp.exp(b)),
        [(0.3, -1.2, 0.8), (0.99, -900.0, -902.0)],
        [(-0.1, 0.0, 0.0), (1.1, 0.0, 0.0), (nan, 0.0, 0.0), (0.5, nan, 0.0), (0.5, 0.0, nan)],
        [((0.0, 1.0, 1.0), 1, 0, 0, 1), ((1.0, 1.0, 1.0), 1, 0, 1, 0)],
    ),
    ("erf", 1): Case(mp.erf, LINE),
    ("erfc", 1): Case(mp.erfc, LINE),
    ("Phi", 1): Case(mp.ncdf, WIDE, _each(nan), [((-38.0,), 0)]),
    ("Phi_approx", 1): Case(lambda x: _logistic(0.07056 * x**3 + 1.5976 * x), LINE),
    ("owens_t", 2): Case(
        _owens_t,
        [*PAIRS, (2.9, 0.99), (-3.1, -0.99), (0.01, 250.0), (9.0, 1e-6)],
        edges=[((0.0, 1.0), 0.125, 0), ((inf, 2.0), 0, 0, 0), ((0.0, inf), 0.25)],
    ),
    ("lgamma", 1): Case(lambda x: mp.log(abs(mp.gamma(x))), LINE + POSITIVE, (), [((0.0,), inf)]),
    ("tgamma", 1): Case(mp.gamma, LINE + POSITIVE, _each(0.0, -2.0)),
    ("lbeta", 2): Case(
        lambda a, b: mp.log(mp.beta(a, b)), POSITIVE_PAIRS, [(-0.5, 1.0), (1.0, -0.5)]
    ),
    ("lchoose", 2): Case(
        lambda n, k: mp.log(mp.binomial(n, k)),
        [(7.5, 2.25), (310.0, 42.0), (5.0, 0.0), (5.0, 5.0), (0.5, -0.5)],
        [(-1.5, 0.0), (3.0, -1.5), (3.0, 4.5)],
    ),
    ("FnCheckLower", 2): Case(
        lambda x, _: x, [(1.3, -0.4), (1.0, 1.0)], [(0.9, 1.0), (nan, 1.0), (1.0, nan)]
    ),
    ("FnCheckUpper", 2): Case(
        lambda x, _: x, [(-0.4, 1.3), (1.0, 1.0)], [(1.1, 1.0), (nan, 1.0), (1.0, nan)]
    ),
    ("pi", 0): Case(lambda: mp.pi, [()]),
    ("e", 0): Case(lambda: mp.e, [()]),
    ("sqrt2", 0): Case(lambda: mp.sqrt(2), [()]),
    ("not_a_number", 0): Case(lambda: nan, [()]),
    ("positive_infinity", 0): Case(lambda: inf, [()]),
    ("negative_infinity", 0): Case(lambda: -inf, [()]),
}

INTEGERS = {
    ("Plus__", 2): Case(operator.add, WHOLE_PAIRS),
    ("Minus__", 2): Case(operator.sub, WHOLE_PAIRS),
    ("Times__", 2): Case(operator.mul, WHOLE_PAIRS),
    ("Divide__", 2): _WHOLE_QUOTIENT,
    ("IntDivide__", 2): _WHOLE_QUOTIENT,
    ("Modulo__", 2): Case(lambda i, j: i - j * int(i / j), WHOLE_PAIRS, [(1, 0)]),
    ("PMinus__", 1): Case(operator.neg, _each(-3, 4)),
    ("PPlus__", 1): Case(operator.pos, _each(-3, 4)),
    ("PNot__", 1): Case(operator.not_, _each(0.0, 0.25, -3.0)),
    ("Equals__", 2): Case(operator.eq, COMPARED),
    ("NEquals__", 2): Case(operator.ne, COMPARED),
    ("Less__", 2): Case(operator.lt, COMPARED),
    ("Leq__", 2): Case(operator.le, COMPARED),
    ("Greater__", 2): Case(operator.gt, COMPARED),
    ("Geq__", 2): Case(operator.ge, COMPARED),
    ("abs", 1): Case(abs, _each(-3, 0, 4)),
    ("min", 2): Case(min, WHOLE_PAIRS),
    ("max", 2): Case(max, WHOLE_PAIRS),
    ("int_step", 1): Case(lambda x: x > 0, _each(-0.25, 0.0, 0.25)),
    ("is_nan", 1): Case(mp.isnan, _each(0.5, nan, inf)),
    ("is_inf", 1): Case(mp.isinf, _each(0.5, nan, inf, -inf)),
    ("to_int", 1): Case(int, _each(-2.7, 2.7), _each(3e9, -3e9, nan)),
}

# What each synonym means, stated apart from the compiler's table.
SYNONYMS = {
    ("Plus__", 2): ("add",),
    ("Minus__", 2): ("subtract",),
    ("Times__", 2): ("EltTimes__", "multiply", "elt_multiply"),
    ("Divide__", 2): ("EltDivide__", "divide", "elt_divide"),
    ("PMinus__", 1): ("minus",),
    ("pow", 2): ("Pow__", "EltPow__"),
    ("lchoose", 2): ("binomial_coefficient_log",),
    ("negative_infinity", 0): ("FnNegInf",),
    ("Modulo__", 2): ("modulus",),
    ("PNot__", 1): ("logical_negation",),
    ("Equals__", 2): ("logical_eq",),
    ("NEquals__", 2): ("logical_neq",),
    ("Less__", 2): ("logical_lt",),
    ("Leq__", 2): ("logical_lte",),
    ("Greater__", 2): ("logical_gt",),
    ("Geq__", 2): ("logical_gte",),
}

# A function whose second argument is this number.
WITH_NUMBER = {
    **{
        ("pow", power): Case(lambda x, power=power: x**power, POSITIVE)
        for power in (2.0, 0.5, 1.0, -1.0, -2.0, 3.0, 4.0, 5.0)
    },
    ("fmax", 1.0): Case(lambda x: max(x, 1), LINE, edges=[((1.0,), 1, 1)]),
    ("fmin", 1.0): Case(lambda x: min(x, 1), LINE, edges=[((1.0,), 1, 1)]),
}
