"""The steps that all densities share."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from . import arithmetic, indexing, sums
from .arithmetic import apply
from .context import Context
from .ir import DeclinedError, Node
from .items import ONE, ZERO, Box, Index, Item, Number, element, made_from, shape_of
from .plan import Definition
from .tree import REAL, Expr, literal

# By whether it is an integer. Where a density refuses one, Stan's own code decides.
_HARMLESS = {True: ONE, False: Number(literal("0.5", REAL))}


def kept(context: Context, value: Number, args: Sequence[Item], propto: bool) -> Number:
    """A `~` drops a term that has no parameter among its arguments."""
    var = any(each.var for each in args)
    if propto and not var:
        return Number(context.builder.let("double", "constants ? {0} : 0", context.node(value)))
    return replace(value, var=var)


def from_row(context: Context, name: str, passed: Sequence[Node], args: Sequence[Node]) -> Number:
    """The function gives a Row, with a derivative by each of `args`."""
    builder = context.builder
    row = builder.let(
        "Row", f"{name}({', '.join(f'{{{at}}}' for at in range(len(passed)))})", *passed
    )
    partials = [f"{{{len(args)}}}.by[{at}]" for at in range(len(args))]
    value = builder.let("double", f"{{{len(args)}}}.density", *args, row, partials=partials)
    builder.check("!isnan({0})", value)
    return Number(value)


def real(context: Context, number: Number) -> Node:
    return context.node(arithmetic.as_real(context, number))


def finite(context: Context, number: Number) -> Node:
    node = real(context, number)
    if not number.integer:
        context.builder.check("isfinite({0})", node)
    return node


def predictor(context: Context, x: Item, beta: Item, alpha: Item | None = None) -> Box:
    """Of a GLM. For an x of one row, it has no shape."""
    assert isinstance(x, Box) and isinstance(beta, Box)
    matrix, weights = x, indexing.sent_whole(context, beta)

    def at(index: Index) -> Number:
        row = sums.line(context, matrix, index[0]) if matrix.shape[1:] else matrix
        found = sums.dot(context, row, weights)
        return apply(context, "Plus__", found, element(alpha, index)) if alpha else found

    rows = [replace(matrix, shape=matrix.shape[:1])] if matrix.shape[1:] else []
    given = [alpha] if alpha else []
    return made_from([x, beta, *given], arithmetic.common_shape(context, [*rows, *given]), at)


def total(
    context: Context,
    call: Expr | None,
    args: Sequence[Item],
    shape: Index,
    row: Callable[[Index], Number],
) -> Number:
    if not shape and not context.sweep:
        raise DeclinedError("it is a single term, outside any loop over rows")
    return sums.total(context, args, shape, row, call)


def _check_scalars(
    context: Context, args: Sequence[Item], shape: Index, row: Callable[..., Number]
) -> None:
    """Stan checks them even if the containers are empty. So then we make up one harmless row."""

    def made_up(_: Index) -> Number:
        return row(*(_HARMLESS[it.integer] if shape_of(it) else element(it, ()) for it in args))

    passes = arithmetic.count(context, arithmetic.total_size(context, shape), ZERO)
    if passes == ZERO or all(shape_of(it) or (it.host and it.host.fixed) for it in args):
        return
    if context.sweep:
        branch = context.builder.branch(context.node(passes))
        with context.builder.inside(branch.body), context.having(is_conditional=True):
            made_up(())
    else:
        context.definitions.append(Definition(context.site, (passes,), made_up, shape))


def by_elements(
    context: Context, call: Expr | None, args: Sequence[Item], row: Callable[..., Number]
) -> Number:
    shape = arithmetic.common_shape(context, [each for each in args if shape_of(each)])
    found = total(context, call, args, shape, lambda at: row(*(element(a, at) for a in args)))
    if shape and not sums.spreads(context, call, shape):
        _check_scalars(context, args, shape, row)
    return found
