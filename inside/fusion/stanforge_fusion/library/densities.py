"""Stan's distributions. One of a single number is a function of one row in the kernels' library."""

from collections.abc import Sequence

from ..ir import ops
from ..ir.builder import Builder, primitive
from ..ir.formulas import formula
from ..ir.ops import CONSTANTS, Function, Op
from . import arithmetic, multivariate, ordinal, series, terms, values
from .values import Value

UNIVARIATE = (
    "bernoulli_lpmf", "bernoulli_logit_lpmf", "beta_lpdf", "beta_proportion_lpdf", "binomial_lpmf",
    "binomial_logit_lpmf", "cauchy_lpdf", "chi_square_lpdf", "double_exponential_lpdf",
    "exp_mod_normal_lpdf", "exponential_lpdf", "frechet_lpdf", "gamma_lpdf", "gumbel_lpdf",
    "inv_chi_square_lpdf", "inv_gamma_lpdf", "logistic_lpdf", "lognormal_lpdf", "neg_binomial_lpmf",
    "neg_binomial_2_lpmf", "neg_binomial_2_log_lpmf", "normal_lpdf", "pareto_lpdf",
    "pareto_type_2_lpdf", "poisson_lpmf", "poisson_log_lpmf", "rayleigh_lpdf",
    "scaled_inv_chi_square_lpdf", "skew_normal_lpdf", "std_normal_lpdf", "student_t_lpdf",
    "uniform_lpdf", "weibull_lpdf", "beta_binomial_lpmf", "von_mises_lpdf",
    "beta_neg_binomial_lpmf", "loglogistic_lpdf", "yule_simon_lpmf",
)  # fmt: skip

# Their _lcdf, _lccdf and _cdf are in tails.cl.
TAILS = (
    "beta", "binomial", "cauchy", "exponential", "frechet", "gamma", "gumbel", "logistic",
    "lognormal", "neg_binomial", "neg_binomial_2", "normal", "poisson", "std_normal", "student_t",
    "weibull",
)  # fmt: skip
# And these in closed_tails.cl, integrated_tails.cl and mixed_counts.cl.
OTHER_TAILS = (
    "beta_proportion", "chi_square", "double_exponential", "inv_chi_square", "inv_gamma",
    "loglogistic", "pareto", "pareto_type_2", "rayleigh", "scaled_inv_chi_square",
    "skew_double_exponential", "exp_mod_normal", "skew_normal", "von_mises", "beta_binomial",
    "beta_neg_binomial", "yule_simon",
)  # fmt: skip

# The density of a row, once the predictor has taken the place of x, alpha and beta.
GLMS = {
    "bernoulli_logit_glm_lpmf": "bernoulli_logit_lpmf",
    "binomial_logit_glm_lpmf": "binomial_logit_lpmf",
    "neg_binomial_2_log_glm_lpmf": "neg_binomial_2_log_glm",
    "normal_id_glm_lpdf": "normal_lpdf",
    "poisson_log_glm_lpmf": "poisson_log_lpmf",
}

# NAME_prepared takes the costly steps ready made, so that a kernel can share them between calls,
# or take them only once for all its rows. These take a Shape in place of the argument given:
_SHAPES = {
    "neg_binomial_2_lpmf": (2, "shape_of"),
    "neg_binomial_2_log_lpmf": (2, "shape_of"),
    "neg_binomial_2_log_glm": (2, "shape_of"),
    "student_t_lpdf": (1, "student_t_shape"),
    "von_mises_lpdf": (2, "von_mises_shape"),
}
# These take, last, the Odds of their predictor, less the log of their Shape if they have one.
_LOGITS = ("bernoulli_logit_lpmf", "neg_binomial_2_log_lpmf")
# These take, last, the log of this argument.
_SCALES = {"normal_lpdf": 2, "student_t_lpdf": 3}
# The predictor of these may be infinite where that makes the outcome certain, as with no exposure.
_CERTAIN = {
    "bernoulli_logit_lpmf": "(x == 0) == is_negative(y)",
    **dict.fromkeys(("poisson_log_lpmf", "poisson_log_glm_lpmf"), "x == 0 and is_negative(y)"),
}
_LOG = Function("log", is_shared=True)
# Bits of `terms`, as the kernels' row.cl has them.
_WITH_CONSTANTS, _UPPER = 16, 32


def _checked(builder: Builder, certain: str, args: Sequence[Value]) -> list[Op]:
    if not certain:
        return [terms.finite(builder, each) for each in args]
    reals = [builder.real(each.op) for each in args]
    values.check(builder, f"isfinite(y) or ({certain})", *reals)
    return reals


def _univariate(
    builder: Builder, name: str, args: Sequence[Value], propto: bool, certain: str
) -> Value:
    bits = sum(each.var << at for at, each in enumerate(args))
    which = builder.linear([(1, CONSTANTS if propto else ops.integer(_WITH_CONSTANTS))], bits)
    reals = _checked(builder, certain, args)
    passed = [which, *reals]
    if name in _SHAPES:
        at, prepare = _SHAPES[name]
        is_kept = builder.call(primitive("keeps", "int"), which, ops.integer(1 << at))
        passed[1 + at] = builder.call(
            primitive(prepare, "Shape", is_shared=True), reals[at], is_kept
        )
    if name in _LOGITS:
        logit = reals[1]
        if name in _SHAPES:
            logit = formula(builder, "x - y", logit, builder.field(passed[3], "log_value"))
        passed.append(arithmetic.odds_of(builder, logit))
    if name in _SCALES:
        passed.append(builder.call(_LOG, reals[_SCALES[name]]))
    name += "_prepared" * (name in (*_SHAPES, *_LOGITS, *_SCALES))
    return terms.kept(builder, terms.from_row(builder, name, passed, reals), args, propto)


def shortcut(function: Function, args: Sequence[Op]) -> Op | None:
    """The log of a scale that has a log link is its predictor."""
    is_linked = function is _LOG and args[0].calls("exp")
    return args[0].args[0] if is_linked else None


def _is_cdf(name: str) -> bool:
    family, _, kind = name.rpartition("_")
    return family in (*TAILS, *OTHER_TAILS) and kind in ("lcdf", "lccdf", "cdf")


def _cdf(builder: Builder, name: str, given: Sequence[Value]) -> Value:
    family, _, kind = name.rpartition("_")

    def row(*args: Value) -> Value:
        side, reals = ops.integer(_UPPER * (kind == "lccdf")), [builder.real(it.op) for it in args]
        found = terms.from_row(builder, f"{family}_tail", [side, *reals], reals)
        return terms.kept(builder, found, args, propto=False)

    found = terms.by_elements(builder, name, given, row)
    return arithmetic.apply(builder, "exp", found) if kind == "cdf" else found


def has_kernel(name: str) -> bool:
    tables = UNIVARIATE, GLMS, ordinal.ROWS, multivariate.RANKS, [multivariate.GLM, "wiener_lpdf"]
    return _is_cdf(name) or any(name in each for each in tables)


def density(builder: Builder, name: str, given: Sequence[Value], propto: bool) -> Value:
    if _is_cdf(name):
        return _cdf(builder, name, given)
    if name == "wiener_lpdf":
        return series.wiener(builder, given, propto)
    if name in ordinal.ROWS:
        return ordinal.density(builder, name, given, propto)
    if name in multivariate.RANKS:
        return multivariate.density(builder, name, given, propto)
    if name == multivariate.GLM:
        return multivariate.categorical_glm(builder, given, propto)
    args, certain = list(given), _CERTAIN.get(name, "")
    if name in GLMS:
        at = 2 if name.startswith("binomial") else 1
        # That is for an offset. Where x is infinite, Stan's GLM has no gradient.
        certain = "" if args[at].var else certain
        x, alpha, beta = args[at : at + 3]
        args[at : at + 3] = [terms.predictor(builder, args[0], x, beta, alpha)]
        name = GLMS[name]
    return terms.by_elements(
        builder,
        name.replace("_glm", "_lpmf"),
        args,
        lambda *row: _univariate(builder, name, row, propto, certain),
    )
