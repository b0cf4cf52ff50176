"""Densities of ordered classes."""

from collections.abc import Sequence

from ..front.tree import INT
from ..ir import ops
from ..ir.builder import Builder
from ..ir.declines import Reason
from ..ir.formulas import formula
from ..ir.ops import Op
from . import terms, values
from .values import Value

# The function of a class between two cut points.
ROWS = {
    "ordered_logistic_lpmf": "ordered_logistic_row",
    "ordered_logistic_glm_lpmf": "ordered_logistic_row",
    "ordered_probit_lpmf": "ordered_probit_row",
}


def _check_cuts(builder: Builder, cuts: Value) -> None:
    if cuts.stan:
        builder.claim("check", values.host_call(builder, "are_cut_points", INT, cuts.stan))
        return
    with builder.loop(cuts.shape[0]) as index:
        cut = terms.finite(builder, values.at(builder, cuts, index))
        values.check(builder, "x < y", _cut(builder, cuts, index, -1), cut)


def _cut(builder: Builder, cuts: Value, outcome: Op, side: int) -> Op:
    """The cut point below a class (side -1) or above it (side 0)."""
    index, beyond = builder.shifted(outcome, side), ops.real(float("-inf" if side else "inf"))
    inside = formula(builder, "within(x, y)", index, cuts.shape[0])
    return builder.choose(inside, "real", lambda: builder.read(cuts.op, index), lambda: beyond)


def density(builder: Builder, name: str, given: Sequence[Value], propto: bool) -> Value:
    *args, cuts = given
    if len(cuts.shape) != 1:
        raise Reason.NO_KERNEL_FOR(name, "an array of cut points")
    if "_glm_" in name:
        args[1:] = [terms.predictor(builder, *args)]
    elif args[0].shape and not args[1].shape:  # Stan then takes only the first outcome
        raise Reason.NO_KERNEL_FOR(name, "many outcomes with one location")

    def row(outcome: Value, eta: Value) -> Value:
        _check_cuts(builder, cuts)
        values.check(builder, "within(x, y + 1) and y > 0", outcome.op, cuts.shape[0])
        ends = [_cut(builder, cuts, outcome.op, side) for side in (-1, 0)]
        passed = [terms.finite(builder, eta), *ends]
        found = terms.from_row(builder, ROWS[name], passed, passed)
        # Stan's probit drops nothing, even where all is data.
        return terms.kept(builder, found, [eta, cuts], propto and "probit" not in name)

    return terms.by_elements(builder, "", args, row)
