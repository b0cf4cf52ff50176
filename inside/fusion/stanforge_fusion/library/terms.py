"""The steps that all densities share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from ..front.tree import REAL, Expr
from ..ir import ops
from ..ir.builder import Builder, primitive
from ..ir.declines import Reason
from ..ir.formulas import formula
from ..ir.ops import CONSTANTS, ONE, Function, Host, Index, Op
from . import arithmetic, costs, sums, values
from .arithmetic import apply
from .values import Value, at

# By whether it is an integer. Where a density refuses one, Stan's own code decides.
_HARMLESS = {True: Value(ONE), False: Value(ops.real(0.5))}
_IF_KEPT = Function("if_kept", "real", ("x", "y"), "x if y else 0")


def kept(builder: Builder, value: Value, args: Sequence[Value], propto: bool) -> Value:
    """A `~` drops a term that has no parameter among its arguments."""
    var = any(each.var for each in args)
    if propto and not var:
        return Value(builder.call(_IF_KEPT, builder.real(value.op), CONSTANTS))
    return replace(value, var=var)


@cache
def _density(count: int) -> Function:
    """It ties a Row's density to the arguments, by that Row's derivatives."""
    slopes = tuple(f"by{at}" for at in range(count))
    arguments = (f"x{at}" for at in range(count))
    return Function("density", "real", (*arguments, "density", *slopes), "density", slopes)


def from_row(builder: Builder, name: str, passed: Sequence[Op], args: Sequence[Op]) -> Value:
    """The kernels' function of that name gives a Row, with a derivative by each of `args`."""
    cost = costs.of(name.removesuffix("_prepared").replace("_tail", "_lcdf"))
    row = builder.call(primitive(name, "Row", cost=cost), *passed)
    fields = [builder.field(row, it) for it in ("density", *(f"by[{n}]" for n in range(len(args))))]
    value = builder.call(_density(len(args)), *args, *fields)
    values.check(builder, "not isnan(x)", value)
    return Value(value)


def finite(builder: Builder, value: Value) -> Op:
    if not value.is_integer:
        values.check(builder, "isfinite(x)", value.op)
    return builder.real(value.op)


def predictor(
    builder: Builder, outcome: Value, x: Value, beta: Value, alpha: Value | None = None
) -> Value:
    """Of a GLM. With one row of x, and a single alpha, it is the same for every outcome."""
    shape = arithmetic.common_shape(builder, [x.shape[:-1], alpha.shape if alpha else ()])
    count = values.require_equal(builder, x.shape[-1], beta.shape[0])
    if not (shape or builder.in_kernel or (shape := outcome.shape)):
        raise Reason.OUTSIDE_ROWS("a single term")

    def element(index: Index) -> Value:
        row = index[: len(x.shape) - 1]
        sides = (lambda k: at(builder, x, *row, k), lambda k: at(builder, beta, k))
        found = sums.dot(builder, count, *sides)
        return apply(builder, "Plus__", found, at(builder, alpha, *index)) if alpha else found

    return values.each_index(builder, shape, element) if shape else element(())


def total(builder: Builder, shape: Index, row: Callable[[Index], Value], is_sum: bool) -> Value:
    if not (shape or builder.in_kernel):
        raise Reason.OUTSIDE_ROWS("a single term")
    return sums.total(builder, shape, row, of_density=is_sum)


def is_empty(builder: Builder, shape: Index) -> Op:
    return formula(builder, "x <= 0", values.total_size(builder, shape))


def _check_on_host(builder: Builder, name: str, empty: Op, args: Sequence[Value]) -> None:
    """With plain numbers, so that nothing is put on the tape."""
    plain = (
        builder.host(Host(Expr("builtin", "value_of", type=REAL)), it.op)
        if values.head_of(it.op).autodiff
        else it.op
        for it in args
    )
    density = values.host_call(builder, name, REAL, *plain)
    if_empty = builder.host(Host(Expr("ternary", type=REAL)), empty, density, ops.real(0))
    builder.emit(Op("evaluate", (if_empty,)))


def by_elements(
    builder: Builder, name: str, args: Sequence[Value], row: Callable[..., Value]
) -> Value:
    """`name` is Stan's function of one row, if it has one.

    Stan checks the scalars even if the containers are empty, so then we make up one harmless row.
    """
    shape = arithmetic.common_shape(builder, [each.shape for each in args])
    empty = is_empty(builder, shape)
    if empty.number != 0 and not all(each.shape or each.op.is_fixed for each in args):
        made_up = [_HARMLESS[each.is_integer] if each.shape else each for each in args]
        if builder.in_kernel:
            builder.when(empty, lambda: row(*made_up))
        elif name:
            _check_on_host(builder, name, empty, made_up)
    is_sum = not name.endswith("_cdf")
    return total(builder, shape, lambda it: row(*(at(builder, a, *it) for a in args)), is_sum)
