"""Sums and products. Inside a row a sum is a loop. Outside, it is a kernel of its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from . import arithmetic, indexing
from .context import Context
from .indexing import Range
from .ir import DeclinedError, Node
from .items import ZERO, Box, Index, Item, Number, made_from
from .tree import Expr


@contextmanager
def every_index(context: Context, shape: Index) -> Iterator[Index]:
    with ExitStack() as loops:
        yield tuple(loops.enter_context(context.loop(extent)) for extent in shape)


def fold(
    context: Context, name: str, start: Number, shape: Index, term: Callable[[Index], Number]
) -> Number:
    """Within a row: combines the terms by the function that is named."""
    builder = context.builder
    cell = builder.cell("int" if start.integer else "double")
    builder.store(cell, context.node(start))
    with every_index(context, shape) as index:
        own = term(index)
        if name == "Plus__":
            builder.emit(Node("store", (context.node(own),), "+=", link=cell))
        else:
            so_far = Number(builder.load(cell), own.var)
            combined = arithmetic.apply(context, name, own, so_far, integer=start.integer)
            builder.store(cell, context.node(combined))
    return Number(builder.load(cell), own.var)


def spreads(context: Context, call: Expr | None, shape: Index) -> bool:
    """Whether the elements of a call within a row become rows themselves."""
    return bool(context.sweep and call and context.spread is call and shape[0].is_known_early)


def total(
    context: Context,
    parts: Sequence[Item],
    shape: Index,
    term: Callable[[Index], Number],
    call: Expr | None = None,
) -> Number:
    """The sum of real terms that are made from `parts`."""
    if not shape:
        return term(())
    if spreads(context, call, shape):
        return term(tuple(map(context.axis, shape)))
    if context.sweep:
        return fold(context, "Plus__", arithmetic.as_real(context, ZERO), shape, term)
    inputs = made_from(parts, shape, term)
    if not inputs.unstored and (context.is_nested or not inputs.has_data):
        raise DeclinedError("it reads no rows of data")
    return context.launch(context.write_sweep(shape, lambda index: context.add(term(index))))


def _with_matrix_row(context: Context, row: Box, vector: Box) -> Number | None:
    """A dense product has a node of its own, because its derivative can be found by columns."""
    host = vector.host
    if not (row.rows_of and host and context.sweep) or context.builder.loops or vector.integer:
        return None
    matrix, weights = context.input(row.rows_of[0]), context.input(host)
    builder, (height, width) = context.builder, context.extents(matrix)
    builder.guard("{0} == {1}", width, context.extents(weights)[0])
    first = context.address((row.rows_of[1](()),), (height,))
    product = Node("product", (first, height, width), type="double", inputs=(matrix, weights))
    return Number(builder.pure(product), row.var or vector.var)


def dot(context: Context, first: Box, second: Box) -> Number:
    shape = arithmetic.common_shape(context, [first, second])
    for row, vector in ((first, second), (second, first)):
        if found := _with_matrix_row(context, row, vector):
            return found

    def term(index: Index) -> Number:
        return arithmetic.apply(context, "Times__", first.at(index), second.at(index))

    return total(context, [first, second], shape, term)


def line(context: Context, matrix: Box, *selectors: indexing.Selector) -> Box:
    found = indexing.part(context, matrix, *selectors)
    assert isinstance(found, Box)
    return found


def product(context: Context, left: Box, right: Box, is_outer: bool) -> Item:
    """Of two vectors or matrices."""
    left, right = (
        (indexing.repeated if is_outer or other.shape[1:] else indexing.sent_whole)(context, own)
        for own, other in ((left, right), (right, left))
    )
    if is_outer:
        return made_from(
            [left, right],
            left.shape + right.shape,
            lambda index: arithmetic.apply(
                context, "Times__", left.at(index[:1]), right.at(index[1:])
            ),
        )
    if len(left.shape) == len(right.shape) == 1:
        return dot(context, left, right)
    context.require_equal(left.shape[-1], right.shape[0])

    def at(index: Index) -> Number:
        row = line(context, left, index[0]) if left.shape[1:] else left
        return dot(
            context, row, line(context, right, Range(), index[-1]) if right.shape[1:] else right
        )

    return made_from([left, right], left.shape[:-1] + right.shape[1:], at)


def in_cell(context: Context, shape: Index, integer: bool, var: bool) -> tuple[Node, Box]:
    """A short container that belongs to one row."""
    builder = context.builder
    count = context.node(arithmetic.total_size(context, shape))
    builder.guard("{0} <= LONGEST", count)
    cell = builder.cell("int" if integer else "double", count)

    def at(index: Index) -> Number:
        return Number(builder.load(cell, address(context, shape, index)), var)

    return cell, Box(shape, at, integer, var)


def address(context: Context, shape: Index, index: Index) -> Node:
    return context.address(index, [context.node(each) for each in shape])


def computed(context: Context, box: Box) -> Box:
    """Within a row: every element, computed now and once."""
    cell, copy = in_cell(context, box.shape, box.integer, box.var)
    with every_index(context, box.shape) as index:
        context.builder.store(cell, context.node(box.at(index)), address(context, box.shape, index))
    return replace(copy, has_data=box.has_data)
