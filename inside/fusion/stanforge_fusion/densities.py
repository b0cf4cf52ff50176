"""Stan's distributions. Each is a function of one row in the C++ library's kernels."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from . import arithmetic, containers, indexing, sums
from .arithmetic import apply
from .context import Context
from .ir import DeclinedError, Node
from .items import Box, Index, Item, Number, element, made_from, shape_of
from .tree import INT, REAL, Expr, literal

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
}
# These take, last, the Odds of a logit that is made from all but the outcome.
_LOGITS = {"bernoulli_logit_lpmf": "{0}", "neg_binomial_2_log_lpmf": "{0} - {1}.log_value"}


def _kept(context: Context, value: Number, args: Sequence[Item], propto: bool) -> Number:
    """A `~` with no parameter among its arguments only checks them."""
    var = any(each.var for each in args)
    if propto and not var:
        return Number(context.builder.let("double", "constants ? {0} : 0", context.node(value)))
    return replace(value, var=var)


def _from_row(context: Context, name: str, passed: Sequence[Node], args: Sequence[Node]) -> Number:
    """The function gives a Row, with a derivative by each of `args`."""
    builder = context.builder
    row = builder.let(
        "Row", f"{name}({', '.join(f'{{{at}}}' for at in range(len(passed)))})", *passed
    )
    partials = [f"{{{len(args)}}}.by[{at}]" for at in range(len(args))]
    value = builder.let("double", f"{{{len(args)}}}.density", *args, row, partials=partials)
    builder.check("!isnan({0})", value)
    return Number(value)


def _finite(context: Context, number: Number) -> Node:
    node = context.node(arithmetic.as_real(context, number))
    if not number.integer:
        context.builder.check("isfinite({0})", node)
    return node


def _univariate(context: Context, name: str, args: Sequence[Number], propto: bool) -> Number:
    bits = sum(each.var << at for at, each in enumerate(args))
    terms = context.builder.let("int", f"{bits} | {'constants' if propto else 'CONSTANTS'}")
    nodes = [_finite(context, each) for each in args]
    passed = [terms, *nodes]
    if name in _SHAPES:
        at, prepare = _SHAPES[name]
        text = f"{prepare}({{0}}, keeps({{1}}, {1 << at}))"
        passed[1 + at] = context.builder.shared("Shape", text, nodes[at], terms)
    if name in _LOGITS:
        passed.append(
            context.builder.shared("Odds", f"odds_of_logit({_LOGITS[name]})", *passed[2:])
        )
    name += "_prepared" * (name in _SHAPES or name in _LOGITS)
    return _kept(context, _from_row(context, name, passed, nodes), args, propto)


def _check_cuts(context: Context, cuts: Box) -> None:
    if cuts.host:
        sound = Expr("internal", "are_cut_points", (cuts.host,), INT, fixed=cuts.host.fixed)
        context.builder.check("{0}", context.node(Number(sound)))
        return
    with context.loop(cuts.shape[0]) as index:
        cut = _finite(context, cuts.at((index,)))
        context.builder.check("{0} < {1}", context.node(_cut(context, cuts, index, -1)), cut)


def _cut(context: Context, cuts: Box, outcome: Number, side: int) -> Number:
    """The cut point below a class (side -1) or above it (side 0)."""
    index = arithmetic.shifted(context, outcome, side)
    inside = context.builder.let(
        "int", "{0} >= 1 && {0} <= {1}", context.node(index), context.node(cuts.shape[0])
    )
    beyond = Number(literal("-inf" if side else "inf", REAL))
    return context.choose(inside, lambda: cuts.at((index,)), lambda: beyond)


def _ordered(context: Context, outcome: Number, eta: Number, cuts: Box, propto: bool) -> Number:
    classes = context.node(arithmetic.shifted(context, cuts.shape[0], 1))
    context.builder.check("{0} >= 1 && {0} <= {1} && {1} > 1", context.node(outcome), classes)
    ends = [context.node(_cut(context, cuts, outcome, side)) for side in (-1, 0)]
    args = [_finite(context, eta), *ends]
    found = _from_row(context, "ordered_logistic_row", args, args)
    return _kept(context, found, [eta, cuts], propto)


def _categorical(context: Context, name: str, outcome: Number, given: Box, propto: bool) -> Number:
    box = sums.computed(context, given)
    chosen = indexing.part(context, box, outcome)
    assert isinstance(chosen, Number)
    with context.loop(box.shape[0]) as index:
        each = _finite(context, box.at((index,)))
        if name == "categorical_lpmf":
            context.builder.check("{0} >= 0", each)
    if name == "categorical_lpmf":
        whole = sums.total(context, [], box.shape, box.at)
        context.builder.check("fabs({0} - 1) <= 1e-8", context.node(whole))
        # Eigen's exponential never quite reaches 0, so Stan's density is finite where ours is not.
        context.builder.check("{0} > 0", context.node(chosen))
        found = apply(context, "log", chosen)
    else:
        found = apply(context, "Minus__", chosen, containers.log_sum_exp(context, box))
    return _kept(context, found, [box], propto)


def _predictor(context: Context, x: Item, beta: Item, alpha: Item | None = None) -> Box:
    """For an x of one row, it has no shape."""
    assert isinstance(x, Box) and isinstance(beta, Box)
    matrix, weights = x, indexing.sent_whole(context, beta)

    def at(index: Index) -> Number:
        row = sums.line(context, matrix, index[0]) if matrix.shape[1:] else matrix
        found = sums.dot(context, row, weights)
        return apply(context, "Plus__", found, element(alpha, index)) if alpha else found

    rows = [replace(matrix, shape=matrix.shape[:1])] if matrix.shape[1:] else []
    given = [alpha] if alpha else []
    return made_from([x, beta, *given], arithmetic.common_shape(context, [*rows, *given]), at)


def _by_rows(
    context: Context, call: Expr, args: Sequence[Item], row: Callable[..., Number]
) -> Number:
    shape = arithmetic.common_shape(context, [each for each in args if shape_of(each)])
    if not shape and not context.sweep:
        raise DeclinedError("its arguments are single numbers")
    return sums.total(context, args, shape, lambda at: row(*(element(a, at) for a in args)), call)


def _require_rows(context: Context, call: Expr, items: Sequence[Item]) -> None:
    """Outside a loop, some calls gain nothing from a kernel of their own."""
    boxes = [each for each in items if isinstance(each, Box)]
    if context.sweep or any(each.unstored for each in boxes):
        return
    if items[0].var and not (isinstance(items[0], Box) and items[0].has_data):
        raise DeclinedError("its outcome is a parameter")
    is_plain = all(each.kind in ("variable", "literal", "promotion") for each in call.args)
    if is_plain and (reasons := [each.left_out for each in boxes if each.left_out]):
        raise DeclinedError(reasons[0])


def has_kernel(name: str) -> bool:
    others = ("ordered_logistic_lpmf", "ordered_logistic_glm_lpmf")
    return name in (*UNIVARIATE, *GLMS, *others, "categorical_lpmf", "categorical_logit_lpmf")


def density(context: Context, call: Expr, items: Sequence[Item], propto: bool) -> Number:
    _require_rows(context, call, items)
    name, args = call.name, list(items)
    if name.startswith("categorical"):
        outcome, given = args
        if not (context.sweep and isinstance(outcome, Number) and isinstance(given, Box)):
            raise DeclinedError(f"{name} has a kernel only for one outcome at a time")
        return _categorical(context, name, outcome, given, propto)
    if name.startswith("ordered_logistic"):
        cuts = args.pop()
        if not isinstance(cuts, Box) or len(cuts.shape) != 1:
            raise DeclinedError(f"{name} has no kernel for an array of cut points")
        cuts = indexing.sent_whole(context, cuts)
        args[1:] = [_predictor(context, *args[1:])] if "_glm_" in name else args[1:]
        return _ordered_rows(context, call, args, cuts, propto)
    if name in GLMS:
        at = 2 if name.startswith("binomial") else 1
        args[at : at + 3] = [_predictor(context, args[at], args[at + 2], args[at + 1])]
        name = GLMS[name]
    return _by_rows(context, call, args, lambda *row: _univariate(context, name, row, propto))


def _ordered_rows(
    context: Context, call: Expr, args: list[Item], cuts: Box, propto: bool
) -> Number:
    def row(outcome: Number, eta: Number) -> Number:
        _check_cuts(context, cuts)
        return _ordered(context, outcome, eta, cuts, propto)

    return _by_rows(context, call, args, row)
