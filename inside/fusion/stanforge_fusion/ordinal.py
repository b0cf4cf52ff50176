"""Densities of ordered classes."""

from collections.abc import Sequence

from . import arithmetic, indexing, terms
from .context import Context
from .ir import DeclinedError
from .items import Box, Item, Number
from .tree import INT, REAL, Expr, literal

# The function of a class between two cut points.
ROWS = {
    "ordered_logistic_lpmf": "ordered_logistic_row",
    "ordered_logistic_glm_lpmf": "ordered_logistic_row",
    "ordered_probit_lpmf": "ordered_probit_row",
}


def _check_cuts(context: Context, cuts: Box) -> None:
    if cuts.host:
        sound = Expr("internal", "are_cut_points", (cuts.host,), INT, fixed=cuts.host.fixed)
        context.builder.check("{0}", context.node(Number(sound)))
        return
    with context.loop(cuts.shape[0]) as index:
        cut = terms.finite(context, cuts.at((index,)))
        context.builder.check("{0} < {1}", context.node(_cut(context, cuts, index, -1)), cut)


def _cut(context: Context, cuts: Box, outcome: Number, side: int) -> Number:
    """The cut point below a class (side -1) or above it (side 0)."""
    index = arithmetic.shifted(context, outcome, side)
    inside = context.builder.let(
        "int", "{0} >= 1 && {0} <= {1}", context.node(index), context.node(cuts.shape[0])
    )
    beyond = Number(literal("-inf" if side else "inf", REAL))
    return context.choose(inside, lambda: cuts.at((index,)), lambda: beyond)


def density(context: Context, call: Expr, items: Sequence[Item], propto: bool) -> Number:
    name, (*args, given) = call.name, items
    if not isinstance(given, Box) or len(given.shape) != 1:
        raise DeclinedError(f"{name} has no kernel for an array of cut points")
    cuts, is_probit = indexing.sent_whole(context, given), "probit" in name
    if "_glm_" in name:
        args[1:] = [terms.predictor(context, *args[1:])]
    elif isinstance(args[0], Box) and isinstance(args[1], Number):
        # Stan then takes only the first outcome.
        raise DeclinedError(f"{name} has no kernel for many outcomes with one location")

    def row(outcome: Number, eta: Number) -> Number:
        _check_cuts(context, cuts)
        classes = context.node(arithmetic.shifted(context, cuts.shape[0], 1))
        context.builder.check("{0} >= 1 && {0} <= {1} && {1} > 1", context.node(outcome), classes)
        ends = [context.node(_cut(context, cuts, outcome, side)) for side in (-1, 0)]
        nodes = [terms.finite(context, eta), *ends]
        found = terms.from_row(context, ROWS[name], nodes, nodes)
        # Stan's probit drops nothing, even where all is data.
        return terms.kept(context, found, [eta, cuts], propto and not is_probit)

    return terms.by_elements(context, call, args, row)
