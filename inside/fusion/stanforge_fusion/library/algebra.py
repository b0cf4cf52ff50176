"""Products of matrices, sparse ones too, and the factors and solves of a row's small matrices."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ..front.editing import LIST
from ..front.tree import Expr
from ..ir import ops
from ..ir.builder import Builder
from ..ir.declines import Reason
from ..ir.formulas import formula
from ..ir.ops import ONE, ZERO, Index, Op
from . import arithmetic, indexing, sums, values
from .arithmetic import apply
from .containers import function, transposed, within_a_row
from .values import Value, at, each_index


@function("csr_matrix_times_vector")
def _sparse_product(builder: Builder, call: Expr, *given: Value) -> Value:
    height, width, weights, columns, starts, vector = given
    if not (starts.stan and starts.stan.is_fixed):
        raise Reason.CHOSEN_INDEX()
    values.require_equal(builder, width.op, vector.shape[0])
    values.require_equal(builder, builder.shifted(height.op, 1), starts.shape[0])
    values.require_equal(builder, weights.shape[0], columns.shape[0])
    lengths = values.host_call(builder, "steps_of", LIST, starts.stan)

    def element(index: Index) -> Value:
        def place(k: Op) -> Op:
            return formula(builder, "x + y - 1", builder.read(starts.op, *index), k)

        return sums.dot(
            builder,
            builder.read(lengths, *index),
            lambda k: at(builder, weights, place(k)),
            lambda k: at(builder, vector, builder.read(columns.op, place(k))),
        )

    return each_index(builder, (height.op,), element)


def _small(builder: Builder, call: Expr, *given: Value) -> Value:
    """The first argument, which is square. What is the same in every row is left to the host."""
    within_a_row(builder, call, given[0])
    if all(each.stan for each in given) and not builder.is_conditional:
        raise Reason.JOINS_ROWS(call.name)
    values.require_equal(builder, *given[0].shape)
    return given[0]


def _check_symmetric(builder: Builder, matrix: Value) -> None:
    with builder.loop(matrix.shape[0]) as i, builder.loop(builder.shifted(i, -1)) as j:
        pair = builder.read(matrix.op, i, j), builder.read(matrix.op, j, i)
        values.check(builder, "fabs(x - y) <= 1e-8", *pair)


def cholesky_factor(builder: Builder, covariance: Value) -> Value:
    shape = covariance.shape
    values.require_equal(builder, *shape)
    lower = Value(builder.cell("real", shape), covariance.var, shape)

    def rest(i: Op, j: Op) -> Value:
        lines = (partial(at, builder, lower, each) for each in (i, j))
        known = sums.dot(builder, builder.shifted(j, -1), *lines)
        return apply(builder, "Minus__", at(builder, covariance, i, j), known)

    _check_symmetric(builder, covariance)
    with builder.loop(shape[0]) as i:
        with builder.loop(builder.shifted(i, -1)) as j:
            below = apply(builder, "Divide__", rest(i, j), at(builder, lower, j, j))
            builder.store(lower.op, below.op, i, j)
            builder.store(lower.op, ZERO, j, i)
        values.check(builder, "x > 0", (square := rest(i, i)).op)
        builder.store(lower.op, apply(builder, "sqrt", square).op, i, i)
    return lower


@function("cholesky_decompose")
def _cholesky(builder: Builder, call: Expr, value: Value) -> Value:
    return cholesky_factor(builder, _small(builder, call, value))


@function("crossprod")
def _crossprod(builder: Builder, call: Expr, value: Value) -> Value:
    turned = transposed(builder, within_a_row(builder, call, value))
    return sums.product(builder, turned, value, is_outer=False)


@function("trace")
def _trace(builder: Builder, call: Expr, value: Value) -> Value:
    size = formula(builder, "min(x, y)", *within_a_row(builder, call, value).shape)
    return sums.total(builder, (size,), lambda it: at(builder, value, *it, *it))


@function("quad_form", "quad_form_sym")
def _quadratic(builder: Builder, call: Expr, middle: Value, outer: Value) -> Value:
    _small(builder, call, middle, outer)
    if call.name == "quad_form_sym":
        _check_symmetric(builder, middle)
    right = sums.product(builder, middle, outer, is_outer=False)
    found = sums.product(builder, transposed(builder, outer), right, is_outer=False)
    if call.name == "quad_form" or not found.shape:
        return found
    twice = arithmetic.each_element(builder, "Plus__", [found, transposed(builder, found)], False)
    return arithmetic.each_element(builder, "Times__", [Value(ops.real(0.5)), twice], False)


@function("quad_form_diag")
def _scaled(builder: Builder, call: Expr, middle: Value, scales: Value) -> Value:
    values.require_equal(builder, _small(builder, call, middle, scales).shape[0], scales.shape[0])

    def element(index: Index) -> Value:
        both = apply(builder, "Times__", *(at(builder, scales, each) for each in index))
        return apply(builder, "Times__", both, at(builder, middle, *index))

    return each_index(builder, middle.shape, element)


class _Elimination:
    """Gauss's, of a matrix beside its right-hand sides. Rows are swapped under a branch, because a
    parameter may not choose an index."""

    def __init__(self, builder: Builder, matrix: Value, sides: Value | None = None) -> None:
        self._builder, self._size = builder, matrix.shape[0]
        self.upper = values.stored(builder, matrix)
        self._parts = [self.upper, *([values.stored(builder, sides)] if sides else [])]
        self.sign = builder.cell("real", fill=ops.real(1))
        with builder.loop(self._size) as k:
            with self._later(k) as i:
                pair = (builder.read(self.upper.op, each, k) for each in (i, k))
                builder.when(
                    formula(builder, "fabs(x) > fabs(y)", *pair), partial(self._swap, i, k)
                )
            with self._later(k) as i:
                pair = (builder.read(self.upper.op, each, k) for each in (i, k))
                self._subtract(i, k, apply(builder, "Divide__", *map(Value, pair)))

    @contextmanager
    def _later(self, k: Op) -> Iterator[Op]:
        with self._builder.loop(formula(self._builder, "x - y", self._size, k)) as step:
            yield formula(self._builder, "x + y", k, step)

    def _swap(self, i: Op, k: Op) -> None:
        builder = self._builder
        builder.store(self.sign, formula(builder, "-x", builder.read(self.sign)))
        for part in self._parts:
            with builder.loops(part.shape[1:]) as column:
                first, second = (builder.read(part.op, each, *column) for each in (i, k))
                builder.store(part.op, second, i, *column)
                builder.store(part.op, first, k, *column)

    def _subtract(self, i: Op, k: Op, factor: Value) -> None:
        builder = self._builder
        less = apply(builder, "PMinus__", factor)
        for part in self._parts:
            with builder.loops(part.shape[1:]) as column:
                term = apply(builder, "Times__", less, at(builder, part, k, *column))
                builder.store(part.op, term.op, i, *column, adds=True)

    def solution(self) -> Value:
        return _substituted(self._builder, self.upper, self._parts[1], is_upper=True)

    def fold(self, name: str, start: Op, *steps: str) -> Value:
        """Of the diagonal, each after these functions."""

        def term(index: Index) -> Value:
            found = at(self._builder, self.upper, *index, *index)
            for each in steps:
                found = apply(self._builder, each, found)
            return found

        return sums.fold(self._builder, name, start, (self._size,), term)


def _substituted(builder: Builder, triangle: Value, sides: Value, is_upper: bool) -> Value:
    size = values.require_equal(builder, triangle.shape[0], sides.shape[0])
    found = Value(builder.cell("real", sides.shape), triangle.var or sides.var, sides.shape)

    def line(step: Op) -> Op:
        return formula(builder, "y - x + 1", step, size) if is_upper else step

    with builder.loops(sides.shape[1:]) as column, builder.loop(size) as step:
        known = sums.dot(
            builder,
            builder.shifted(step, -1),
            lambda it: at(builder, triangle, line(step), line(it)),
            lambda it: at(builder, found, line(it), *column),
        )
        rest = apply(builder, "Minus__", at(builder, sides, line(step), *column), known)
        own = apply(builder, "Divide__", rest, at(builder, triangle, line(step), line(step)))
        values.check(builder, "isfinite(x)", own.op)
        builder.store(found.op, own.op, line(step), *column)
    return found


def _identity(builder: Builder, shape: Index) -> Value:
    return each_index(
        builder, shape, lambda it: Value(builder.real(formula(builder, "x == y", *it)))
    )


def _solved(builder: Builder, name: str, matrix: Value, sides: Value) -> Value:
    values.require_equal(builder, matrix.shape[0], sides.shape[0])
    if name.endswith("tri_low"):
        return _substituted(builder, matrix, sides, is_upper=False)
    if not name.endswith("spd"):
        return _Elimination(builder, matrix, sides).solution()
    lower = cholesky_factor(builder, matrix)
    half = _substituted(builder, lower, sides, is_upper=False)
    return _substituted(builder, transposed(builder, lower), half, is_upper=True)


@function("inverse", "inverse_spd", "LDivide__", "mdivide_left")
@function("mdivide_left_spd", "mdivide_left_tri_low")
def _left_division(builder: Builder, call: Expr, *given: Value) -> Value:
    matrix = _small(builder, call, *given)
    return _solved(
        builder, call.name, matrix, given[1] if given[1:] else _identity(builder, matrix.shape)
    )


@function("Divide__", "divide", "mdivide_right", "mdivide_right_spd")
def _division(builder: Builder, call: Expr, *given: Value) -> Value:
    if not (call.args[0].type.rank and call.args[1].type.base == "matrix"):
        return arithmetic.each_element(builder, call.name, given, call.type.base == "int")
    turned = (transposed(builder, it) for it in (_small(builder, call, *given[::-1]), given[0]))
    return transposed(builder, _solved(builder, call.name, *turned))


@function("determinant", "log_determinant", "log_determinant_spd")
def _determinant(builder: Builder, call: Expr, value: Value) -> Value:
    _small(builder, call, value)
    if call.name == "log_determinant_spd":
        cholesky_factor(builder, value)
    own = _Elimination(builder, value)
    if call.name == "determinant":
        return own.fold("Times__", builder.read(own.sign))
    return own.fold("Plus__", ops.real(0), "fabs", "log")


def simplex(builder: Builder, vector: Value) -> Value:
    def term(index: Index) -> Value:
        values.check(builder, "x >= 0", (found := at(builder, vector, *index)).op)
        return found

    values.check(builder, "fabs(x - 1) <= 1e-8", sums.total(builder, vector.shape, term).op)
    return vector


def _covariance(builder: Builder, matrix: Value) -> Value:
    values.check(builder, "x > 0", matrix.shape[0])
    return cholesky_factor(builder, matrix)


def _correlation(builder: Builder, matrix: Value) -> Value:
    with builder.loop(matrix.shape[0]) as k:
        values.check(builder, "fabs(x - 1) <= 1e-8", builder.read(matrix.op, k, k))
    return _covariance(builder, matrix)


CHECKS = {
    "FnCheckSimplex": simplex,
    "FnCheckCovariance": _covariance,
    "FnCheckCorrelation": _correlation,
}


@function("hmm_marginal")
def _hidden_markov(builder: Builder, call: Expr, *given: Value) -> Value:
    """The forward algorithm, scaled at each step. Outside any loop it is a sweep of one row."""
    if not builder.in_kernel:
        return sums.total(builder, (ONE,), lambda _: _hidden_markov(builder, call, *given))
    seen, moves, first = given
    [size] = arithmetic.common_shape(builder, [seen.shape[:1], first.shape, *zip(moves.shape)])
    values.check(builder, "x > 0", seen.shape[1])
    moves, chances = values.stored(builder, moves), values.stored(builder, first)
    simplex(builder, chances)
    with builder.loop(size) as line:
        simplex(builder, indexing.select(builder, moves, line))

    def step(time: Index) -> Value:
        def both(index: Index) -> Value:
            own = apply(builder, "exp", at(builder, seen, *index, *time))
            return apply(builder, "Times__", own, at(builder, chances, *index))

        joint = values.stored(builder, each_index(builder, (size,), both))
        whole = sums.of_elements(builder, joint)
        values.check(builder, "x > 0", whole.op)
        with builder.loop(size) as k:
            moved = sums.dot(
                builder, size, partial(at, builder, joint), lambda j: at(builder, moves, j, k)
            )
            builder.store(chances.op, apply(builder, "Divide__", moved, whole).op, k)
        return apply(builder, "log", whole)

    found = sums.fold(builder, "Plus__", ops.real(0), seen.shape[1:], step)
    return Value(found.op, any(each.var for each in given))
