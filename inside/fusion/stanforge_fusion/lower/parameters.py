"""A container of parameters, read straight from the sampler's point and never put on Stan's tape.

Bounds are maps, so the kernels that read an element constrain it. A constraint that joins a
vector's elements is the run-time's, which has one node on the tape for it.
"""

import math
from collections.abc import Sequence

from ..front.tree import INT, REAL, Expr, Stmt, Type
from ..ir import ops
from ..ir.builder import Builder
from ..ir.declines import Reason
from ..ir.formulas import formula
from ..ir.ops import Host, Index, Op
from ..library import arithmetic, sums, values
from ..library.arithmetic import apply
from ..library.values import Value

BOUNDS = {"Identity": 0, "Lower": 1, "Upper": 1, "Offset": 1, "Multiplier": 1}
BOUNDS |= {"LowerUpper": 2, "OffsetMultiplier": 2}
_OF_VECTORS = ("Ordered", "PositiveOrdered", "Simplex", "SumToZero", "UnitVector")
# With no more elements than this, the tape costs less than compiling the way around it.
_FEW = 64
_ZERO, _ONE, _INFINITY = (Value(ops.real(each)) for each in (0, 1, math.inf))
_JACOBIAN = Host(Expr("jacobian", type=REAL), is_fixed=False)


def constraint_of(declaration: Stmt) -> str:
    return declaration.given.name.removeprefix("FnRead")


def is_read_as_it_is(declaration: Stmt, shape: Index) -> bool:
    """Whether the run-time gives the variable itself, laid out as a kernel reads it."""
    kind, constraint = declaration.type, constraint_of(declaration)
    is_long = shape and math.prod(each.number or math.inf for each in shape) > _FEW
    is_whole = constraint in _OF_VECTORS and kind == Type("vector")
    if not (is_long and kind.is_numeric and (is_whole or constraint in BOUNDS)):
        raise Reason.PARAMETERS()
    return is_whole or (constraint == "Identity" and (kind.rank == 1 or not kind.arrays))


class _Element:
    """Each constraint gives the element, or else the logarithm of its slope."""

    def __init__(self, builder: Builder, free: Value, wants_slope: bool) -> None:
        self._builder, self._free, self._wants_slope = builder, free, wants_slope

    def _of(self, name: str, *args: Value) -> Value:
        return apply(self._builder, name, *args)

    def _is(self, bound: Value, infinity: float) -> Op:
        if bound.op.number is not None:
            return ops.integer(bound.op.number == infinity)
        return formula(self._builder, "x == y", bound.op, ops.real(infinity))

    def _one_side(self, name: str, bound: Value) -> Op:
        free = self._free
        return (free if self._wants_slope else self._of(name, bound, self._of("exp", free))).op

    def _between(self, lower: Value, upper: Value) -> Op:
        free, width = self._free, self._of("Minus__", upper, lower)
        if not self._wants_slope:
            share = self._of("Times__", width, self._of("inv_logit", free))
            return self._of("Plus__", share, lower).op
        values.check(self._builder, "x < y", lower.op, upper.op)
        odds = (self._of(each, free) for each in ("log_inv_logit", "log1m_inv_logit"))
        return self._of("Plus__", self._of("log", width), self._of("Plus__", *odds)).op

    def bounded(self, lower: Value, upper: Value) -> Op:
        builder, is_open = self._builder, self._is(upper, math.inf)
        return builder.choose(
            self._is(lower, -math.inf),
            "real",
            lambda: builder.choose(
                is_open,
                "real",
                lambda: (_ZERO if self._wants_slope else self._free).op,
                lambda: self._one_side("Minus__", upper),
            ),
            lambda: builder.choose(
                is_open,
                "real",
                lambda: self._one_side("Plus__", lower),
                lambda: self._between(lower, upper),
            ),
        )

    def scaled(self, offset: Value, multiplier: Value) -> Op:
        if not self._wants_slope:
            return self._of("fma", multiplier, self._free, offset).op
        holds = "isfinite(x) and y > 0 and isfinite(y)"
        values.check(self._builder, holds, offset.op, multiplier.op)
        return self._of("log", multiplier).op


def _both(constraint: str, given: Sequence[Value]) -> list[Value]:
    first = {"Upper": Value(ops.real(-math.inf)), "Multiplier": _ZERO}.get(constraint)
    second = {"Lower": _INFINITY, "Offset": _ONE}.get(constraint)
    return [each for each in (first, *given, second) if each]


def _require_valid(builder: Builder, is_scaled: bool, pair: Sequence[Value]) -> None:
    """Stan checks single numbers even where there is no element."""
    first, second = pair
    below = Value(ops.real(-math.inf))
    orders = [(below, first), (first, _INFINITY), (_ZERO, second), (second, _INFINITY)]
    for sides in orders if is_scaled else [(first, second)]:
        if not (any(it.shape for it in sides) or all(it.op.is_fixed for it in sides)):
            operands = (values.operand(builder, each) for each in sides)
            builder.claim("require", values.host_call(builder, "Less__", INT, *operands))


def constrained(builder: Builder, declaration: Stmt, shape: Index, given: Sequence[Value]) -> Value:
    """It also adds the Jacobian to the target. Stan lays out an array with its last index first."""
    arrays, constraint = declaration.type.arrays, constraint_of(declaration)
    head = Expr("parameter", declaration.name, type=declaration.type, autodiff=True)
    free = builder.host(Host(head, is_fixed=False, is_parameter=True))

    def in_stans_order(index: Index) -> Index:
        return index[arrays:] + index[:arrays][::-1]

    builder.emit(Op("parameter", (free, *in_stans_order(shape)), attr="Identity"))
    is_scaled = constraint.startswith(("Offset", "Multiplier"))
    pair = [values.as_real(builder, it) for it in _both(constraint, given)]
    for each in (it for it in pair if it.shape):
        arithmetic.common_shape(builder, [shape[-len(each.shape) :], each.shape])

    def element(index: Index, wants_slope: bool = False) -> Value:
        own = Value(builder.read(free, *in_stans_order(index)), var=True)
        if not pair:
            return own
        made = _Element(builder, own, wants_slope)
        bounds = (values.at(builder, it, *index[len(index) - len(it.shape) :]) for it in pair)
        return Value((made.scaled if is_scaled else made.bounded)(*bounds), var=True)

    def slope(index: Index) -> Value:
        own = element(index, wants_slope=True).op
        return Value(arithmetic.weighted(builder, builder.host(_JACOBIAN), own), var=True)

    if pair:
        if is_scaled or len(given) == 2:
            _require_valid(builder, is_scaled, pair)
        builder.emit(Op("target", (sums.total(builder, shape, slope).op,)))
    return values.each_index(builder, shape, element)
