"""Functions of matrices and nested arrays that only move their elements about."""

from ..front.tree import Expr
from ..ir import ops
from ..ir.builder import Builder
from ..ir.declines import Reason
from ..ir.formulas import formula
from ..ir.ops import ONE, Index
from . import arithmetic, indexing, values
from .arithmetic import apply
from .containers import function, of_rank, of_type
from .values import Value, at, each_index


def _as_matrix(builder: Builder, given: Expr, value: Value) -> Value:
    if len(value.shape) == 2:
        return value
    across = given.type.base == "row_vector"
    shape = (ONE, *value.shape) if across else (*value.shape, ONE)
    return each_index(builder, shape, lambda it: at(builder, value, it[across]))


@function("block", "sub_col", "sub_row")
def _block(builder: Builder, call: Expr, value: Value, *given: Value) -> Value:
    i, j, *counts = given
    down = i.op if call.name == "sub_row" else indexing.span(builder, i.op, counts[0].op)
    across = j.op if call.name == "sub_col" else indexing.span(builder, j.op, counts[-1].op)
    return indexing.select(builder, value, down, across)


@function("diagonal")
def _diagonal(builder: Builder, _: Expr, value: Value) -> Value:
    height, width = value.shape
    length = height if height is width else formula(builder, "min(x, y)", height, width)
    return each_index(builder, (length,), lambda it: at(builder, value, *it, *it))


@function("diag_matrix", "identity_matrix", "add_diag")
def _with_diagonal(builder: Builder, call: Expr, *given: Value) -> Value:
    own = given[-1] if call.name != "identity_matrix" else Value(ops.real(1))
    shape = (
        given[0].shape * 2 if call.name == "diag_matrix" else given[0].shape or (given[0].op,) * 2
    )
    if call.name == "add_diag" and own.shape:
        values.require_equal(builder, formula(builder, "min(x, y)", *shape), own.shape[0])

    def element(index: Index) -> Value:
        rest = at(builder, given[0], *index) if call.name == "add_diag" else Value(ops.NOTHING)
        is_on = formula(builder, "x == y", *index)
        sides = (
            lambda: apply(builder, "Plus__", rest, at(builder, own, index[0])).op,
            lambda: rest.op if call.name == "add_diag" else ops.real(0),
        )
        return Value(builder.choose(is_on, "real", *sides))

    return each_index(builder, shape, element, given)


def _reshaped(builder: Builder, value: Value, shape: Index, orders: tuple[int, int]) -> Value:
    """An order is 1 where the first index changes fastest, and -1 where the last does."""
    sizes = (values.total_size(builder, each) for each in (shape, value.shape))
    values.require_equal(builder, *sizes)

    def element(index: Index) -> Value:
        rest = ops.ZERO
        for each, extent in [*zip(index, shape, strict=True)][:: -orders[1]]:
            rest = formula(builder, "z * y + x - 1", each, extent, rest)
        found = indexing.index_at(builder, rest, value.shape[:: orders[0]])
        return at(builder, value, *found[:: orders[0]])

    return each_index(builder, shape, element)


@function("to_vector", "to_row_vector", "to_array_1d")
def _flatten(builder: Builder, call: Expr, value: Value) -> Value:
    value = of_type(builder, call, of_rank(call, value))
    if len(value.shape) == 1:
        return value
    order = -1 if call.args[0].type.arrays else 1
    return _reshaped(builder, value, (values.total_size(builder, value.shape),), (order, 1))


@function("to_matrix", "to_array_2d")
def _to_matrix(builder: Builder, call: Expr, value: Value, *given: Value) -> Value:
    value = of_type(builder, call, value)
    if not given:
        return _as_matrix(builder, call.args[0], value)
    by_columns = given[2].op.number if given[2:] else 1
    if by_columns is None or (value.shape[1:] and not by_columns):
        raise Reason.NO_KERNEL_FOR(call.name, "this order")
    return _reshaped(builder, value, (given[0].op, given[1].op), (1, 1 if by_columns else -1))


@function("append_row", "append_col", "append_array")
def _append(builder: Builder, call: Expr, *given: Value) -> Value:
    parts, along = [of_type(builder, call, each) for each in given], 0
    if call.type.base == "matrix" and not call.type.arrays:
        parts = [_as_matrix(builder, *each) for each in zip(call.args, parts, strict=True)]
        along = int(call.name == "append_col")
    length, more = (each.shape[along] if each.shape else ONE for each in parts)
    others = (it.shape[:along] + it.shape[along + 1 :] for it in parts)
    rest = arithmetic.common_shape(builder, list(others))

    def element(index: Index) -> Value:
        later = formula(builder, "x - y", index[along], length)
        sides = (
            lambda: at(builder, parts[0], *index).op,
            lambda: at(builder, parts[1], *index[:along], later, *index[along + 1 :]).op,
        )
        is_first = formula(builder, "x <= y", index[along], length)
        return Value(builder.choose(is_first, parts[0].op.type, *sides))

    shape = (*rest[:along], formula(builder, "x + y", length, more), *rest[along:])
    return each_index(builder, shape, element, given)
