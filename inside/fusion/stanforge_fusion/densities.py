"""Stan's distributions. One of a single number is a function of one row in the kernels' library."""

from collections.abc import Sequence

from . import multivariate, ordinal, rules, terms
from .arithmetic import apply
from .context import Context
from .ir import DeclinedError, Node
from .items import Box, Item, Number
from .tree import Expr

# Those that stanc offloads. The C++ library has them.
UNIVARIATE = (
    "bernoulli_lpmf", "bernoulli_logit_lpmf", "beta_lpdf", "beta_proportion_lpdf", "binomial_lpmf",
    "binomial_logit_lpmf", "cauchy_lpdf", "chi_square_lpdf", "double_exponential_lpdf",
    "exp_mod_normal_lpdf", "exponential_lpdf", "frechet_lpdf", "gamma_lpdf", "gumbel_lpdf",
    "inv_chi_square_lpdf", "inv_gamma_lpdf", "logistic_lpdf", "lognormal_lpdf", "neg_binomial_lpmf",
    "neg_binomial_2_lpmf", "neg_binomial_2_log_lpmf", "normal_lpdf", "pareto_lpdf",
    "pareto_type_2_lpdf", "poisson_lpmf", "poisson_log_lpmf", "rayleigh_lpdf",
    "scaled_inv_chi_square_lpdf", "skew_normal_lpdf", "std_normal_lpdf", "student_t_lpdf",
    "uniform_lpdf", "weibull_lpdf",
)  # fmt: skip
# Only a fused statement has a kernel for these.
FUSED_ONLY = ("beta_binomial_lpmf", "von_mises_lpdf")

# Their _lcdf, _lccdf and _cdf are in tails.cl.
TAILS = (
    "beta", "binomial", "cauchy", "exponential", "frechet", "gamma", "gumbel", "logistic",
    "lognormal", "neg_binomial", "neg_binomial_2", "normal", "poisson", "std_normal", "student_t",
    "weibull",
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
# These take, last, the Odds of a logit that is made from all but the outcome.
_LOGITS = {"bernoulli_logit_lpmf": "{0}", "neg_binomial_2_log_lpmf": "{0} - {1}.log_value"}
# These take, last, the log of this argument.
_SCALES = {"normal_lpdf": 2, "student_t_lpdf": 3}
# The predictor of these may be infinite where that makes the outcome certain, as with no exposure.
_CERTAIN = {
    "bernoulli_logit_lpmf": "({0} == 0) == is_negative({1})",
    **dict.fromkeys(("poisson_log_lpmf", "poisson_log_glm_lpmf"), "{0} == 0 && is_negative({1})"),
}


def _checked(context: Context, certain: str, args: Sequence[Number]) -> list[Node]:
    if not certain:
        return [terms.finite(context, each) for each in args]
    nodes = [terms.real(context, each) for each in args]
    context.builder.check(f"isfinite({{1}}) || ({certain})", *nodes)
    return nodes


def _log_of(context: Context, scale: Node) -> Node:
    is_linked = scale.text == rules.REALS["exp", 1].value
    return scale.args[0] if is_linked else context.builder.shared("double", "log({0})", scale)


def _univariate(
    context: Context, name: str, args: Sequence[Number], propto: bool, certain: str
) -> Number:
    bits = sum(each.var << at for at, each in enumerate(args))
    which = context.builder.let("int", f"{bits} | {'constants' if propto else 'CONSTANTS'}")
    nodes = _checked(context, certain, args)
    passed = [which, *nodes]
    if name in _SHAPES:
        at, prepare = _SHAPES[name]
        text = f"{prepare}({{0}}, keeps({{1}}, {1 << at}))"
        passed[1 + at] = context.builder.shared("Shape", text, nodes[at], which)
    if name in _LOGITS:
        passed.append(
            context.builder.shared("Odds", f"odds_of_logit({_LOGITS[name]})", *passed[2:])
        )
    if name in _SCALES:
        passed.append(_log_of(context, nodes[_SCALES[name]]))
    name += "_prepared" * (name in _SHAPES | _LOGITS | _SCALES)
    return terms.kept(context, terms.from_row(context, name, passed, nodes), args, propto)


def _is_cdf(name: str) -> bool:
    family, _, kind = name.rpartition("_")
    return family in TAILS and kind in ("lcdf", "lccdf", "cdf")


def _cdf(context: Context, call: Expr, items: Sequence[Item]) -> Number:
    family, _, kind = call.name.rpartition("_")

    def row(*args: Number) -> Number:
        side = context.builder.let("int", "UPPER" if kind == "lccdf" else "0")
        nodes = [terms.real(context, each) for each in args]
        found = terms.from_row(context, f"{family}_tail", [side, *nodes], nodes)
        return terms.kept(context, found, args, propto=False)

    if kind == "cdf":  # a product, so its elements cannot become rows of the caller's sum
        return apply(context, "exp", terms.by_elements(context, None, items, row))
    return terms.by_elements(context, call, items, row)


def _require_rows(context: Context, call: Expr, items: Sequence[Item]) -> None:
    """Outside a loop, some calls gain nothing from a kernel of their own. A GLM has its product."""
    boxes = [each for each in items if isinstance(each, Box)]
    if context.sweep or any(each.unstored for each in boxes) or "_glm_" in call.name:
        return
    if items[0].var and not (isinstance(items[0], Box) and items[0].has_data):
        raise DeclinedError("its outcome is a parameter")
    is_plain = all(each.kind in ("variable", "literal", "promotion") for each in call.args)
    has_other_kernel = call.name in UNIVARIATE
    if is_plain and has_other_kernel and (reasons := [it.left_out for it in boxes if it.left_out]):
        raise DeclinedError(reasons[0])


def has_kernel(name: str) -> bool:
    tables = UNIVARIATE, FUSED_ONLY, GLMS, ordinal.ROWS, multivariate.RANKS
    return _is_cdf(name) or any(name in each for each in tables)


def density(context: Context, call: Expr, items: Sequence[Item], propto: bool) -> Number:
    _require_rows(context, call, items)
    name, args = call.name, list(items)
    if _is_cdf(name):
        return _cdf(context, call, items)
    if name in ordinal.ROWS:
        return ordinal.density(context, call, items, propto)
    if name in multivariate.RANKS:
        return multivariate.density(context, call, items, propto)
    certain = _CERTAIN.get(name, "")
    if name in GLMS:
        at = 2 if name.startswith("binomial") else 1
        # That is for an offset. Where x is infinite, Stan's GLM has no gradient.
        certain = "" if args[at].var else certain
        args[at : at + 3] = [terms.predictor(context, args[at], args[at + 2], args[at + 1])]
        name = GLMS[name]
    return terms.by_elements(
        context, call, args, lambda *row: _univariate(context, name, row, propto, certain)
    )
