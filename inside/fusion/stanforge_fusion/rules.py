"""Stan's scalar functions: the value, the derivative by each argument, and when Stan throws.

{0}, {1} and {2} are the arguments, and {v} is the value. functions.cl has what OpenCL lacks. Where
a function has a kink or a special case, the rule is that of Stan Math's reverse mode.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    value: str
    partials: tuple[str, ...] = ()
    needs: str = ""
    """Stan throws unless this holds."""
    odds: str = ""
    """A logit, whose Odds follow the arguments. Functions of one logit share them."""


def _rule(value: str, *partials: str, needs: str = "", odds: str = "") -> Rule:
    return Rule(value, partials, needs, odds)


_QUOTIENT = _rule("{0} / {1}", "1 / {1}", "-{v} * (1 / {1})")
_POWER = _rule(
    "pow({0}, {1})", "power_slope({0}, {1}, {v})", "{0} == 0 || {v} == 0 ? 0 : {v} * log({0})"
)
_ABSOLUTE = _rule("fabs({0})", "({0} > 0) - ({0} < 0)")
_TIMES_LOG = _rule(
    "{0} == 0 && {1} == 0 ? 0 : {0} * log({1})", "log({1})", "{0} == 0 ? 0 : {0} / {1}"
)

# By name and count of arguments.
REALS: dict[tuple[str, int], Rule] = {
    ("Plus__", 2): _rule("{0} + {1}", "1", "1"),
    ("Minus__", 2): _rule("{0} - {1}", "1", "-1"),
    ("Times__", 2): _rule("{0} * {1}", "{1}", "{0}"),
    ("Divide__", 2): _QUOTIENT,
    ("PMinus__", 1): _rule("-{0}", "-1"),
    ("PPlus__", 1): _rule("{0}", "1"),
    ("fma", 3): _rule("{0} * {1} + {2}", "{1}", "{0}", "1"),
    ("pow", 2): _POWER,
    ("square", 1): _rule("{0} * {0}", "2 * {0}"),
    ("sqrt", 1): _rule("sqrt({0})", "{v} == 0 ? 0 : 0.5 / {v}"),
    ("cbrt", 1): _rule("cbrt({0})", "{v} == 0 ? 0 : 1 / (3 * {v} * {v})"),
    ("inv", 1): _rule("1 / {0}", "-1 / ({0} * {0})"),
    ("inv_sqrt", 1): _rule("1 / sqrt({0})", "-0.5 * {v} / {0}"),
    ("inv_square", 1): _rule("1 / ({0} * {0})", "-2 * {v} / {0}"),
    ("hypot", 2): _rule("hypot({0}, {1})", "{v} == 0 ? 0 : {0} / {v}", "{v} == 0 ? 0 : {1} / {v}"),
    ("abs", 1): _ABSOLUTE,
    ("fabs", 1): _ABSOLUTE,
    ("fmax", 2): _rule("fmax({0}, {1})", "{v} != {1}", "{v} == {1}"),
    ("fmin", 2): _rule("fmin({0}, {1})", "{v} != {1}", "{v} == {1}"),
    ("fdim", 2): _rule("fdim({0}, {1})", "{0} > {1}", "-({0} > {1})"),
    ("fmod", 2): _rule("fmod({0}, {1})", "1", "-trunc({0} / {1})"),
    ("floor", 1): _rule("floor({0})"),
    ("ceil", 1): _rule("ceil({0})"),
    ("round", 1): _rule("round({0})"),
    ("trunc", 1): _rule("trunc({0})"),
    ("step", 1): _rule("{0} < 0 ? 0 : 1"),
    ("exp", 1): _rule("exp({0})", "{v}"),
    ("exp2", 1): _rule("exp2({0})", "{v} * M_LN2"),
    ("expm1", 1): _rule("expm1({0})", "{v} + 1"),
    ("log", 1): _rule("log({0})", "1 / {0}"),
    ("log2", 1): _rule("log2({0})", "M_LOG2E / {0}"),
    ("log10", 1): _rule("log10({0})", "M_LOG10E / {0}"),
    ("log1p", 1): _rule("log1p({0})", "1 / (1 + {0})", needs="!({0} < -1)"),
    ("log1m", 1): _rule("log1p(-{0})", "1 / ({0} - 1)", needs="!({0} > 1)"),
    ("lmultiply", 2): _TIMES_LOG,
    ("multiply_log", 2): _TIMES_LOG,
    ("sin", 1): _rule("sin({0})", "cos({0})"),
    ("cos", 1): _rule("cos({0})", "-sin({0})"),
    ("tan", 1): _rule("tan({0})", "1 + {v} * {v}"),
    ("asin", 1): _rule("asin({0})", "1 / sqrt(1 - {0} * {0})"),
    ("acos", 1): _rule("acos({0})", "-1 / sqrt(1 - {0} * {0})"),
    ("atan", 1): _rule("atan({0})", "1 / (1 + {0} * {0})"),
    ("atan2", 2): _rule(
        "atan2({0}, {1})", "{1} / ({0} * {0} + {1} * {1})", "-{0} / ({0} * {0} + {1} * {1})"
    ),
    ("sinh", 1): _rule("sinh({0})", "cosh({0})"),
    ("cosh", 1): _rule("cosh({0})", "sinh({0})"),
    ("tanh", 1): _rule("tanh({0})", "1 / (cosh({0}) * cosh({0}))"),
    ("asinh", 1): _rule("asinh({0})", "1 / sqrt({0} * {0} + 1)"),
    ("acosh", 1): _rule("acosh({0})", "1 / sqrt({0} * {0} - 1)", needs="!({0} < 1)"),
    ("atanh", 1): _rule("atanh({0})", "1 / (1 - {0} * {0})", needs="!(fabs({0}) > 1)"),
    ("logit", 1): _rule("log({0} / (1 - {0}))", "1 / ({0} - {0} * {0})"),
    ("inv_logit", 1): _rule("{1}.p", "{v} * (1 - {v})", odds="{0}"),
    ("inv_cloglog", 1): _rule("-expm1(-exp({0}))", "exp({0} - exp({0}))"),
    ("log_inv_logit", 1): _rule("{1}.log_p", "{1}.q", odds="{0}"),
    ("log1m_inv_logit", 1): _rule("{1}.log_q", "-{1}.p", odds="{0}"),
    ("log1p_exp", 1): _rule("-{1}.log_q", "{1}.p", odds="{0}"),
    ("log1m_exp", 1): _rule("log1m_exp({0})", "-1 / expm1(-{0})"),
    ("log_sum_exp", 2): _rule(
        "{0} == {1} && isinf({0}) ? {0} : {0} > {1} ? {0} - {2}.log_p : {1} - {2}.log_q",
        "{2}.p",
        "{2}.q",
        odds="{0} - {1}",
    ),
    ("log_diff_exp", 2): _rule(
        "log_diff_exp({0}, {1})", "-1 / expm1({1} - {0})", "-1 / expm1({0} - {1})"
    ),
    ("log_inv_logit_diff", 2): _rule(
        "log1m_exp({1} - {0}) - log1p_exp(-{0}) - log1p_exp({1})",
        "-1 / expm1({1} - {0}) - inv_logit({0})",
        "-1 / expm1({0} - {1}) - inv_logit({1})",
    ),
    ("log_mix", 3): _rule(
        "log_sum_exp(log({0}) + {1}, log1p(-{0}) + {2})",
        "exp({1} - {v}) - exp({2} - {v})",
        "times({0}, exp({1} - {v}))",
        "times(1 - {0}, exp({2} - {v}))",
        needs="{0} >= 0 && {0} <= 1 && !isnan({1}) && !isnan({2})",
    ),
    ("erf", 1): _rule("erf({0})", "M_2_SQRTPI * exp(-{0} * {0})"),
    ("erfc", 1): _rule("erfc({0})", "-M_2_SQRTPI * exp(-{0} * {0})"),
    ("Phi", 1): _rule("normal_area({0})", "normal_height({0})", needs="!isnan({0})"),
    ("Phi_approx", 1): _rule(
        "inv_logit((0.07056 * {0} * {0} + 1.5976) * {0})",
        "{v} * (1 - {v}) * (0.21168 * {0} * {0} + 1.5976)",
    ),
    ("lgamma", 1): _rule("lgamma({0})", "any_digamma({0})"),
    ("tgamma", 1): _rule(
        "tgamma({0})", "{v} * any_digamma({0})", needs="!({0} <= 0 && {0} == floor({0}))"
    ),
    ("lbeta", 2): _rule(
        "log_beta({0}, {1})",
        "-digamma_gap({0}, {1})",
        "-digamma_gap({1}, {0})",
        needs="{0} > 0 && {1} > 0 && isfinite({0} + {1})",
    ),
    ("lchoose", 2): _rule(
        "{1} == 0 || {1} == {0} ? 0 : -log_beta({0} - {1} + 1, {1} + 1) - log1p({0})",
        "digamma_gap({0} - {1} + 1, {1})",
        "digamma({0} - {1} + 1) - digamma({1} + 1)",
        needs="{0} > -1 && {1} > -1 && {0} - {1} > -1 && isfinite({0})",
    ),
    ("FnCheckLower", 2): _rule("{0}", "1", needs="{0} >= {1}"),
    ("FnCheckUpper", 2): _rule("{0}", "1", needs="{0} <= {1}"),
    ("pi", 0): _rule("M_PI"),
    ("e", 0): _rule("M_E"),
    ("sqrt2", 0): _rule("M_SQRT2"),
    ("not_a_number", 0): _rule("(double)NAN"),
    ("positive_infinity", 0): _rule("(double)INFINITY"),
    ("negative_infinity", 0): _rule("-(double)INFINITY"),
}

# Where the exponent is written as one of these, Stan's pow is the other function.
POWERS = {2.0: "square", 0.5: "sqrt", 1.0: "PPlus__", -1.0: "inv", -2.0: "inv_square"}

# At a tie, these two follow the parameter if the other argument is data.
WITH_DATA_SECOND = {
    "fmax": _rule("fmax({0}, {1})", "{v} == {0}"),
    "fmin": _rule("fmin({0}, {1})", "{v} == {0}"),
}

_WHOLE_QUOTIENT = _rule("{1} ? {0} / {1} : 0", needs="{1} != 0")

# Those whose value is an int.
INTEGERS: dict[tuple[str, int], Rule] = {
    ("Plus__", 2): _rule("{0} + {1}"),
    ("Minus__", 2): _rule("{0} - {1}"),
    ("Times__", 2): _rule("{0} * {1}"),
    ("Divide__", 2): _WHOLE_QUOTIENT,
    ("IntDivide__", 2): _WHOLE_QUOTIENT,
    ("Modulo__", 2): _rule("{1} ? {0} % {1} : 0", needs="{1} != 0"),
    ("PMinus__", 1): _rule("-{0}"),
    ("PPlus__", 1): _rule("{0}"),
    ("PNot__", 1): _rule("{0} == 0"),
    ("Equals__", 2): _rule("{0} == {1}"),
    ("NEquals__", 2): _rule("{0} != {1}"),
    ("Less__", 2): _rule("{0} < {1}"),
    ("Leq__", 2): _rule("{0} <= {1}"),
    ("Greater__", 2): _rule("{0} > {1}"),
    ("Geq__", 2): _rule("{0} >= {1}"),
    ("abs", 1): _rule("{0} < 0 ? -{0} : {0}"),
    ("min", 2): _rule("min({0}, {1})"),
    ("max", 2): _rule("max({0}, {1})"),
    ("int_step", 1): _rule("{0} > 0"),
    ("is_nan", 1): _rule("isnan((double){0}) != 0"),
    ("is_inf", 1): _rule("isinf((double){0}) != 0"),
    ("to_int", 1): _rule("(int){0}", needs="fabs((double){0}) <= INT_MAX"),
}

SYNONYMS = {
    "EltTimes__": "Times__",
    "EltDivide__": "Divide__",
    "Pow__": "pow",
    "EltPow__": "pow",
    "add": "Plus__",
    "subtract": "Minus__",
    "multiply": "Times__",
    "elt_multiply": "Times__",
    "divide": "Divide__",
    "elt_divide": "Divide__",
    "minus": "PMinus__",
    "binomial_coefficient_log": "lchoose",
    "FnNegInf": "negative_infinity",
}
