"""Stan's functions of vectors, matrices and arrays."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from . import arithmetic, indexing, sums
from .arithmetic import apply
from .context import Context
from .indexing import Range
from .ir import DeclinedError
from .items import ONE, ZERO, Box, Index, Item, Number, element, made_from, shape_of, whole
from .tree import REAL, Expr, literal

Rule = Callable[..., Item]
"""Takes the context, the call, and its arguments' values."""
FUNCTIONS: dict[str, Rule] = {}
SIZE_QUERIES = ("size", "FnLength", "num_elements", "rows", "cols")


def _function(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        FUNCTIONS.update(dict.fromkeys(names, rule))
        return rule

    return register


def _box(call: Expr, item: Item, rank: int | None = None) -> Box:
    if not isinstance(item, Box) or rank not in (None, len(item.shape)):
        raise DeclinedError(f"{call.name} has no kernel for these types")
    return item


def _like(parts: Sequence[Item], shape: Index, at: Callable[[Index], Number]) -> Box:
    """A container of these parts' own elements."""
    return replace(made_from(parts, shape, at), integer=all(each.integer for each in parts))


def _of_type(context: Context, call: Expr, box: Box) -> Box:
    if not box.integer or call.type.base == "int":
        return box
    return made_from([box], box.shape, lambda index: arithmetic.as_real(context, box.at(index)))


@_function(*SIZE_QUERIES)
def _size(context: Context, call: Expr, item: Item) -> Number:
    if isinstance(item, Box) and item.has_checks:
        raise DeclinedError("it takes only the size of a result in which any may be refused")
    shape, given = shape_of(item), call.args[0].type
    if call.name in ("rows", "cols"):
        both = {"vector": (*shape, ONE), "row_vector": (ONE, *shape)}.get(given.base, shape)
        return both[call.name == "cols"]
    is_array = given.arrays and call.name != "num_elements"
    return shape[0] if is_array else arithmetic.total_size(context, shape)


@_function("rep_vector", "rep_row_vector", "rep_array", "rep_matrix")
def _repeat(context: Context, call: Expr, item: Item, *sizes: Number) -> Box:
    if isinstance(item, Number):
        return _of_type(context, call, _like([item], sizes, lambda _: item))
    box = indexing.repeated(context, item)
    if call.name == "rep_matrix" and call.args[0].type.base == "vector":
        return _like([box], box.shape + sizes, lambda index: box.at(index[:1]))
    return _like([box], sizes + box.shape, lambda index: box.at(index[len(sizes) :]))


@_function("zeros_vector", "zeros_row_vector", "zeros_array", "zeros_int_array")
@_function("ones_vector", "ones_row_vector", "ones_array", "ones_int_array")
def _filled(context: Context, call: Expr, size: Number) -> Item:
    return _repeat(context, call, whole(int(call.name.startswith("ones"))), size)


@_function("Transpose__", "transpose")
def _transpose(_: Context, __: Expr, item: Item) -> Item:
    if isinstance(item, Number) or len(item.shape) == 1:
        return item
    return _like([item], item.shape[::-1], lambda index: item.at(index[::-1]))


@_function("to_vector", "to_row_vector", "to_array_1d")
def _flatten(context: Context, call: Expr, item: Item) -> Box:
    box = _box(call, item)
    if len(box.shape) == 1:
        return _of_type(context, call, box)
    if call.args[0].type.arrays:
        raise DeclinedError(f"{call.name} has no kernel for nested arrays")

    def at(index: Index) -> Number:
        place, height = arithmetic.shifted(context, index[0], -1), box.shape[0]
        steps = (
            apply(context, each, place, height, integer=True)
            for each in ("Modulo__", "IntDivide__")
        )
        return box.at(tuple(arithmetic.shifted(context, each, 1) for each in steps))

    return made_from([box], (arithmetic.total_size(context, box.shape),), at)


@_function("head", "tail", "segment", "row", "col")
def _piece(context: Context, call: Expr, item: Item, *numbers: Number) -> Item:
    box, first = _box(call, item), numbers[0]
    if call.name in ("row", "col"):
        return indexing.select(context, box, *[Range()] * (call.name == "col"), first)
    if call.name != "segment":
        first = ONE if call.name == "head" else arithmetic.position(context, box.shape[0], first)
    return indexing.select(
        context, box, Range(first, arithmetic.offset(context, numbers[-1], first))
    )


@_function("reverse")
def _reverse(context: Context, call: Expr, item: Item) -> Box:
    box = _box(call, item, 1)
    return _like(
        [box], box.shape, lambda i: box.at((arithmetic.position(context, box.shape[0], i[0]),))
    )


def _either(context: Context, index: Number, last: Number, *sides: Callable[[], Number]) -> Number:
    """The first side up to `last`, and the second beyond."""
    if index.constant is not None and last.constant is not None:
        return sides[index.constant > last.constant]()
    return context.choose(context.node(apply(context, "Leq__", index, last, integer=True)), *sides)


@_function("FnMakeArray", "FnMakeRowVec")
def _listed(context: Context, call: Expr, *items: Item) -> Box:
    if not items or (context.sweep and len(items) > 64):
        raise DeclinedError("a list of values is empty, or very long")

    def at(index: Index, first: int = 0) -> Number:
        def own() -> Number:
            return element(items[first], index[1:])

        if first + 1 == len(items):
            return own()
        return _either(context, index[0], whole(first + 1), own, lambda: at(index, first + 1))

    shape = (whole(len(items)), *arithmetic.common_shape(context, items))
    return _of_type(context, call, _like(items, shape, at))


@_function("append_row", "append_col", "append_array")
def _append(context: Context, call: Expr, *items: Item) -> Box:
    if call.type.rank != 1:
        raise DeclinedError(f"{call.name} has no kernel for matrices")
    length, more = (each.shape[0] if isinstance(each, Box) else ONE for each in items)

    def at(index: Index) -> Number:
        later = apply(context, "Minus__", index[0], length, integer=True)
        sides = (lambda: element(items[0], index), lambda: element(items[1], (later,)))
        return _either(context, index[0], length, *sides)

    shape = (apply(context, "Plus__", length, more, integer=True),)
    return _of_type(context, call, _like(items, shape, at))


@_function("diag_pre_multiply", "diag_post_multiply")
def _scaled(context: Context, call: Expr, *items: Box) -> Box:
    side = call.name == "diag_post_multiply"
    matrix, scales = items[not side], indexing.repeated(context, items[side])
    context.require_equal(matrix.shape[side], scales.shape[0])
    return made_from(
        items,
        matrix.shape,
        lambda i: apply(context, "Times__", matrix.at(i), scales.at((i[side],))),
    )


@_function("tcrossprod", "multiply_lower_tri_self_transpose")
def _squared(context: Context, call: Expr, item: Item) -> Box:
    box = _within_a_row(context, call, item)

    def at(index: Index) -> Number:
        width = box.shape[1]
        for each in index if call.name != "tcrossprod" else ():
            width = apply(context, "min", width, each, integer=True)
        lines = (sums.line(context, box, each, Range(ONE, width)) for each in index)
        return sums.dot(context, *lines)

    return made_from([box], box.shape[:1] * 2, at)


@_function("dot_product", "dot_self")
def _dot(context: Context, call: Expr, *items: Item) -> Number:
    boxes = [indexing.sent_whole(context, _box(call, each, 1)) for each in items]
    return sums.dot(context, boxes[0], boxes[-1])


@_function("rows_dot_product", "rows_dot_self", "columns_dot_product", "columns_dot_self")
def _dots(context: Context, call: Expr, *items: Item) -> Box:
    boxes, side = [_box(call, each, 2) for each in items], call.name.startswith("columns")

    def at(index: Index) -> Number:
        lines = [sums.line(context, each, *[Range()] * side, index[0]) for each in boxes]
        return sums.dot(context, lines[0], lines[-1])

    return made_from(boxes, (arithmetic.common_shape(context, boxes)[side],), at)


@_function("sum", "mean")
def _sum(context: Context, call: Expr, item: Item) -> Number:
    box = _box(call, item)
    if call.type.base == "int":
        return sums.fold(context, "Plus__", ZERO, box.shape, box.at)
    found = sums.total(context, [box], box.shape, _of_type(context, call, box).at)
    if call.name == "sum":
        return found
    size = arithmetic.as_real(context, arithmetic.total_size(context, box.shape))
    return apply(context, "Divide__", found, size)


def _within_a_row(context: Context, call: Expr, item: Item) -> Box:
    if not context.sweep:
        raise DeclinedError(f"{call.name} joins the rows")
    return _box(call, item)


@_function("prod", "max", "min")
def _fold(context: Context, call: Expr, *items: Item) -> Item:
    if len(items) == 2:
        return arithmetic.each_element(context, call.name, items, call.type.base == "int")
    box = _within_a_row(context, call, items[0])
    if call.name == "prod":
        start = ONE if box.integer else arithmetic.as_real(context, ONE)
        return sums.fold(context, "Times__", start, box.shape, box.at)
    return _extreme(context, call.name, box)


def _extreme(context: Context, name: str, box: Box) -> Number:
    def term(index: Index) -> Number:
        found = box.at(index)
        context.builder.check("{0} == {0}", context.node(found))
        return found

    start = box.at((ONE,) * len(box.shape))
    return sums.fold(context, name if box.integer else f"f{name}", start, box.shape, term)


def log_sum_exp(context: Context, box: Box) -> Number:
    """The largest element only keeps the exponentials in range, so it has no derivative."""
    lowest = Number(literal("-inf", REAL))
    largest = context.node(sums.fold(context, "fmax", lowest, box.shape, box.at))
    shift = Number(context.builder.let("double", "isinf({0}) ? 0 : {0}", largest))

    def term(index: Index) -> Number:
        return apply(context, "exp", apply(context, "Minus__", box.at(index), shift))

    return apply(
        context, "Plus__", shift, apply(context, "log", sums.total(context, [], box.shape, term))
    )


@_function("log_sum_exp", "log_softmax", "softmax")
def _normalise(context: Context, call: Expr, *items: Item) -> Item:
    if len(items) == 2:
        return arithmetic.each_element(context, call.name, items, integer=False)
    box = sums.computed(context, _of_type(context, call, _within_a_row(context, call, items[0])))
    found = log_sum_exp(context, box)
    if call.name == "log_sum_exp":
        return found
    logs = arithmetic.each_element(context, "Minus__", [box, found], integer=False)
    return (
        arithmetic.each_element(context, "exp", [logs], False) if call.name == "softmax" else logs
    )


@_function("cumulative_sum")
def _running_sum(context: Context, call: Expr, item: Item) -> Box:
    box = _within_a_row(context, call, item)
    so_far = context.builder.cell("int" if box.integer else "double")
    context.builder.store(so_far, context.node(ZERO))

    def at(index: Index) -> Number:
        last = Number(context.builder.load(so_far))
        found = apply(context, "Plus__", last, box.at(index), integer=box.integer)
        context.builder.store(so_far, context.node(found))
        return found

    return sums.computed(context, _like([box], box.shape, at))


@_function("Times__", "multiply")
def _times(context: Context, call: Expr, *items: Any) -> Item:
    if all(isinstance(each, Box) for each in items):
        return sums.product(context, items[0], items[1], call.args[0].type.base == "vector")
    return arithmetic.each_element(context, call.name, items, call.type.base == "int")


@_function("Divide__", "divide")
def _divide(context: Context, call: Expr, *items: Item) -> Item:
    if call.args[0].type.rank and call.args[1].type.base == "matrix":
        raise DeclinedError("division by a matrix has no kernel")
    return arithmetic.each_element(context, call.name, items, call.type.base == "int")
