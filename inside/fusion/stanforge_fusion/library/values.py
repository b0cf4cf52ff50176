"""The values of Stan's expressions, as the library takes and gives them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ..front.tree import INT, REAL, Expr, Type
from ..ir import ops
from ..ir.builder import Builder
from ..ir.formulas import formula
from ..ir.ops import Host, Index, Op, Scalar


@dataclass(frozen=True)
class Value:
    op: Op
    var: bool = False
    """Whether it is an autodiff variable in Stan's C++, which decides what a `~` drops."""
    shape: Index = ()
    stan: Op | None = None
    """The same from Stan's own code, with no kernel."""

    @property
    def is_integer(self) -> bool:
        return self.op.type == "int"


def unset(integer: bool) -> Op:
    """What Stan puts in a variable that has not been assigned."""
    return ops.integer(-(2**31)) if integer else ops.real(float("nan"))


def head_of(op: Op) -> Expr:
    """The type that a floating value has in C++."""
    if op.kind == "host":
        return op.attr.expr  # type: ignore[no-any-return]
    return Expr("literal", type=INT if op.type == "int" else REAL)


def promoted(builder: Builder, op: Op, var: bool) -> Op:
    """For the host: as reals, and if `var`, as autodiff variables."""
    head = head_of(op)
    if op.type == "real" and head.autodiff >= var:
        return op
    if not (var or op.rank):
        return builder.real(op)
    kind = replace(head.type, base="real") if op.type == "int" else head.type
    return builder.host(Host(Expr("promotion", type=kind, autodiff=var), is_fixed=not var), op)


def operand(builder: Builder, value: Value) -> Op:
    """A floating scalar, with the type that Stan's C++ gives it."""
    return value.op if value.is_integer else promoted(builder, value.op, value.var)


def host_call(builder: Builder, name: str, kind: Type, *args: Op) -> Op:
    var = kind.base != "int" and any(head_of(each).autodiff for each in args)
    return builder.host(Host(Expr("builtin", name, type=kind, autodiff=var)), *args)


def on_host(builder: Builder, stan: Op, shape: Index | None = None) -> Value:
    """A kernel has no use for a scalar's promotion, which would hide that it is a constant."""
    op = stan
    while op.is_host("promotion") and not op.rank:
        op = builder.real(op.args[0])
    return Value(op, head_of(stan).autodiff, shape or builder.extents(op), stan)


def at(builder: Builder, value: Value, *index: Op) -> Value:
    """A scalar stands for every element."""
    return Value(builder.read(value.op, *index), value.var) if value.shape else value


def each_index(
    builder: Builder, shape: Index, element: Callable[[Index], Value], like: Iterable[Value] = ()
) -> Value:
    """A container. It is made of autodiff variables if its element is, or any that it is `like`."""
    var = any(each.var for each in like)

    def row(index: Index) -> list[Op]:
        nonlocal var
        found = element(index)
        var |= found.var
        return [found.op]

    made = builder.rows("map", shape, row)
    return Value(made, var and made.type == "real", shape)


def copied(builder: Builder, value: Value) -> Value:
    """A host's array is sent where a map reads it, which this does now."""
    return replace(
        value, op=each_index(builder, value.shape, lambda it: at(builder, value, *it)).op
    )


def as_real(builder: Builder, value: Value) -> Value:
    if not value.is_integer:
        return value
    if value.shape:
        return each_index(
            builder, value.shape, lambda it: as_real(builder, at(builder, value, *it))
        )
    return Value(builder.real(value.op))


def type_of(values: Iterable[Value]) -> Scalar:
    return "int" if all(each.is_integer for each in values) else "real"


def check(builder: Builder, text: str, *args: Op) -> None:
    builder.claim("check", formula(builder, text, *args))


def require_equal(builder: Builder, first: Op, second: Op) -> Op:
    """Of two sizes that must agree, gives the one that is better known."""
    if first is not second:
        equal = formula(builder, "x == y", first, second)
        builder.claim("guard" if builder.in_kernel else "require", equal)
    return max(first, second, key=lambda each: (each.is_fixed, each.kind != "extent"))


def total_size(builder: Builder, shape: Index) -> Op:
    found = ops.ONE
    for each in shape:
        found = formula(builder, "x * y", found, each)
    return found


def note_sizes(builder: Builder, shape: Index) -> Index:
    """Stan refuses a size that is negative."""
    builder.floating |= {("size", each): each for each in shape}
    return shape


def count(builder: Builder, first: Op, last: Op) -> Op:
    """How many numbers a range has."""
    span = formula(builder, "y - x + 1", first, last)
    is_size = span.kind == "extent" or ("size", span) in builder.floating
    return span if is_size else formula(builder, "max(x, 0)", span)


def stored(builder: Builder, value: Value) -> Value:
    """Within a row: every element, computed now and once."""
    cell = builder.cell(value.op.type, value.shape)
    with builder.loops(value.shape) as index:
        builder.store(cell, builder.read(value.op, *index), *index)
    return Value(cell, value.var, value.shape)
