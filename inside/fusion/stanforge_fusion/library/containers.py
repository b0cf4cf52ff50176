"""Stan's functions of vectors, matrices and arrays."""

from collections.abc import Callable
from functools import partial

from ..front.tree import Expr
from ..ir import ops
from ..ir.builder import Builder
from ..ir.declines import Reason
from ..ir.formulas import formula
from ..ir.ops import ONE, ZERO, Index, Op
from . import arithmetic, indexing, sums, values
from .arithmetic import apply
from .indexing import Range
from .values import Value, at, each_index

Rule = Callable[..., Value]
"""Takes the builder, the call, and its arguments' values."""
FUNCTIONS: dict[str, Rule] = {}
SIZE_QUERIES = ("size", "FnLength", "num_elements", "rows", "cols")
PARTS = ("head", "tail", "segment", "row", "col")
_LONGEST_LIST = 64


def measures_a_variable(expr: Expr) -> bool:
    return expr.calls(*SIZE_QUERIES) and expr.args[0].kind == "variable"


def function(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        FUNCTIONS.update(dict.fromkeys(names, rule))
        return rule

    return register


def of_rank(call: Expr, value: Value, *ranks: int) -> Value:
    if not value.shape or (ranks and len(value.shape) not in ranks):
        raise Reason.NO_KERNEL_FOR(call.name, "these types")
    return value


def within_a_row(builder: Builder, call: Expr, value: Value) -> Value:
    if not builder.in_kernel:
        raise Reason.JOINS_ROWS(call.name)
    return of_rank(call, value)


def of_type(builder: Builder, call: Expr, value: Value) -> Value:
    return value if call.type.base == "int" else values.as_real(builder, value)


def size_of(builder: Builder, call: Expr, shape: Index) -> Op:
    given = call.args[0].type
    if call.name in ("rows", "cols"):
        both = {"vector": (*shape, ONE), "row_vector": (ONE, *shape)}.get(given.base, shape)
        return both[call.name == "cols"]
    is_array = given.arrays and call.name != "num_elements"
    return shape[0] if is_array else values.total_size(builder, shape)


@function(*SIZE_QUERIES)
def _size(builder: Builder, call: Expr, value: Value) -> Value:
    return Value(size_of(builder, call, value.shape))


@function("rep_vector", "rep_row_vector", "rep_array", "rep_matrix")
def _repeat(builder: Builder, call: Expr, value: Value, *given: Value) -> Value:
    sizes, value = tuple(each.op for each in given), of_type(builder, call, value)
    if call.name == "rep_matrix" and call.args[0].type.base == "vector":
        return each_index(builder, value.shape + sizes, lambda it: at(builder, value, it[0]))
    return each_index(
        builder, sizes + value.shape, lambda it: at(builder, value, *it[len(sizes) :])
    )


@function("zeros_vector", "zeros_row_vector", "zeros_array", "zeros_int_array")
@function("ones_vector", "ones_row_vector", "ones_array", "ones_int_array")
def _filled(builder: Builder, call: Expr, size: Value) -> Value:
    return _repeat(builder, call, Value(ONE if call.name.startswith("ones") else ZERO), size)


@function("Transpose__", "transpose")
def _transpose(builder: Builder, _: Expr, value: Value) -> Value:
    return transposed(builder, value)


def transposed(builder: Builder, value: Value) -> Value:
    if len(value.shape) < 2:
        return value
    return each_index(builder, value.shape[::-1], lambda it: at(builder, value, *it[::-1]))


@function(*PARTS)
def _piece(builder: Builder, call: Expr, value: Value, *numbers: Value) -> Value:
    length, first, size = of_rank(call, value).shape[0], numbers[0].op, numbers[-1].op
    if call.name in ("row", "col"):
        return indexing.select(builder, value, *[Range()] * (call.name == "col"), first)
    if call.name != "segment":
        first = ONE if call.name == "head" else formula(builder, "x - y + 1", length, size)
    return indexing.select(builder, value, indexing.span(builder, first, size))


@function("reverse")
def _reverse(builder: Builder, call: Expr, value: Value) -> Value:
    shape = of_rank(call, value, 1).shape
    return each_index(
        builder, shape, lambda it: at(builder, value, formula(builder, "x - y + 1", *shape, *it))
    )


@function("FnMakeArray", "FnMakeRowVec")
def _listed(builder: Builder, call: Expr, *given: Value) -> Value:
    if not 0 < len(given) <= _LONGEST_LIST:
        raise Reason.NO_KERNEL("a list of values that is empty, or very long,")
    parts = [of_type(builder, call, each) for each in given]

    def element(index: Index, first: int = 0) -> Op:
        def own() -> Op:
            return at(builder, parts[first], *index[1:]).op

        if first + 1 == len(parts):
            return own()
        is_own = formula(builder, f"x <= {first + 1}", index[0])
        return builder.choose(is_own, parts[0].op.type, own, partial(element, index, first + 1))

    shape = (ops.integer(len(parts)), *arithmetic.common_shape(builder, [it.shape for it in parts]))
    return each_index(builder, shape, lambda it: Value(element(it)), parts)


@function("diag_pre_multiply", "diag_post_multiply")
def _scaled(builder: Builder, call: Expr, *given: Value) -> Value:
    side = call.name == "diag_post_multiply"
    matrix, scales = given[not side], given[side]
    values.require_equal(builder, matrix.shape[side], scales.shape[0])
    return each_index(
        builder,
        matrix.shape,
        lambda it: apply(
            builder, "Times__", at(builder, matrix, *it), at(builder, scales, it[side])
        ),
    )


@function("tcrossprod", "multiply_lower_tri_self_transpose")
def _squared(builder: Builder, call: Expr, value: Value) -> Value:
    height, width = within_a_row(builder, call, value).shape

    def element(index: Index) -> Value:
        count = formula(
            builder, "x" if call.name == "tcrossprod" else "min(x, min(y, z))", width, *index
        )
        return sums.dot(builder, count, *(partial(at, builder, value, each) for each in index))

    return each_index(builder, (height, height), element)


@function("dot_product", "dot_self")
def _dot(builder: Builder, call: Expr, *given: Value) -> Value:
    return sums.product(builder, of_rank(call, given[0], 1), of_rank(call, given[-1], 1), False)


@function("rows_dot_product", "rows_dot_self", "columns_dot_product", "columns_dot_self")
def _dots(builder: Builder, call: Expr, *given: Value) -> Value:
    shape = arithmetic.common_shape(builder, [of_rank(call, each, 2).shape for each in given])
    order = -1 if call.name.startswith("columns") else 1
    lines, count = shape[::order]

    def element(index: Index) -> Value:
        def term(side: Value, k: Op) -> Value:
            return at(builder, side, *(*index, k)[::order])

        return sums.dot(builder, count, partial(term, given[0]), partial(term, given[-1]))

    return each_index(builder, (lines,), element)


@function("sum", "mean")
def _sum(builder: Builder, call: Expr, value: Value) -> Value:
    if call.type.base == "int":
        shape = within_a_row(builder, call, value).shape
        return sums.fold(builder, "Plus__", ZERO, shape, lambda it: at(builder, value, *it))
    found = sums.of_elements(builder, of_rank(call, value))
    if call.name == "sum":
        return found
    return apply(builder, "Divide__", found, Value(values.total_size(builder, value.shape)))


@function("squared_distance", "distance", "norm2", "variance", "sd")
def _spread(builder: Builder, call: Expr, *given: Value) -> Value:
    value, count = within_a_row(builder, call, given[0]), values.total_size(builder, given[0].shape)
    is_sample = call.name in ("variance", "sd")
    if is_sample:
        values.check(builder, "x > 1", count)
        given = value, apply(builder, "Divide__", sums.of_elements(builder, value), Value(count))
    gaps = arithmetic.each_element(builder, "Minus__", given, False) if given[1:] else value
    found = sums.of_elements(builder, arithmetic.each_element(builder, "square", [gaps], False))
    if is_sample:
        found = apply(builder, "Divide__", found, Value(builder.shifted(count, -1)))
    if call.name in ("squared_distance", "variance"):
        return found
    values.check(builder, "x > 0", found.op)  # at 0, each of Stan's has its own slope
    return apply(builder, "sqrt", found)


@function("prod", "max", "min")
def _fold(builder: Builder, call: Expr, *given: Value) -> Value:
    if len(given) == 2:
        return arithmetic.each_element(builder, call.name, given, call.type.base == "int")
    value = within_a_row(builder, call, given[0])

    def term(index: Index) -> Value:
        found = at(builder, value, *index)
        if call.name != "prod":
            values.check(builder, "x == x", found.op)
        return found

    if call.name == "prod":
        start = ONE if value.is_integer else ops.real(1)
        return sums.fold(builder, "Times__", start, value.shape, term)
    start = builder.read(value.op, *[ONE] * len(value.shape))
    return sums.fold(builder, "f" * (not value.is_integer) + call.name, start, value.shape, term)


@function("log_sum_exp", "log_softmax", "softmax")
def _normalise(builder: Builder, call: Expr, *given: Value) -> Value:
    if len(given) == 2:
        return arithmetic.each_element(builder, call.name, given, integer=False)
    value = values.as_real(builder, within_a_row(builder, call, given[0]))
    found = sums.log_sum_exp(builder, value)
    if call.name != "log_sum_exp":
        found = arithmetic.each_element(builder, "Minus__", [value, found], integer=False)
    return (
        arithmetic.each_element(builder, "exp", [found], False) if call.name == "softmax" else found
    )


@function("cumulative_sum")
def _running_sum(builder: Builder, call: Expr, value: Value) -> Value:
    shape, kind = within_a_row(builder, call, value).shape, value.op.type
    so_far, found = builder.cell(kind), builder.cell(kind, shape)
    builder.store(so_far, ZERO)
    with builder.loops(shape) as index:
        builder.store(so_far, builder.read(value.op, *index), adds=True)
        builder.store(found, builder.read(so_far), *index)
    return Value(found, value.var, shape)


@function("Times__", "multiply")
def _times(builder: Builder, call: Expr, *given: Value) -> Value:
    if all(each.shape for each in given):
        return sums.product(builder, given[0], given[1], call.args[0].type.base == "vector")
    return arithmetic.each_element(builder, call.name, given, call.type.base == "int")
