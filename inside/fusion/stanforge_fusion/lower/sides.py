"""A choice between whole containers or sums.

Outside the loops over rows the data must make it. Both sides are compiled, the host runs one, and
each element that is read later comes from that one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..front.tree import Expr, Stmt
from ..ir.builder import Builder
from ..ir.declines import Decline, DeclinedError, Reason
from ..ir.formulas import formula
from ..ir.ops import Host, Op
from ..ir.program import Branch
from ..library import values
from ..library.values import Value

Side = Callable[[], Mapping[str, Value]]


def _own(builder: Builder, name: str, value: Value) -> Value:
    if not all(each.is_fixed for each in value.shape):
        raise Reason.UNKNOWN_SIZE(name)
    return values.copied(builder, value) if value.shape and value.op.floats else value


def _run(builder: Builder, test: Op, side: Side) -> Mapping[str, Value] | DeclinedError:
    found: Mapping[str, Value] | DeclinedError
    with builder.block() as body:
        try:
            with builder.attempt():
                found = {name: _own(builder, name, each) for name, each in side().items()}
        except DeclinedError as error:
            builder.emit(Op("decline", attr=error.decline))
            found = error
    if body:
        builder.emit(Op("side", (test,), attr=Branch(Stmt("if"), True, True), body=body))
    return found


def _on_host(builder: Builder, test: Op, sides: Sequence[Op], var: bool = False) -> Op:
    if sides[0] is sides[1]:
        return sides[0]
    if any(each.type == "real" for each in sides):
        sides = [values.promoted(builder, each, var) for each in sides]
    head = values.head_of(sides[0])
    return builder.host(Host(Expr("ternary", type=head.type, autodiff=head.autodiff)), test, *sides)


def _joined(builder: Builder, test: Op, yes: Value, no: Value) -> Value:
    var = yes.var or no.var
    stan = _on_host(builder, test, (yes.stan, no.stan), var) if yes.stan and no.stan else None
    if not yes.shape:
        return Value(_on_host(builder, test, (yes.op, no.op), var), var, stan=stan)
    shape = tuple(_on_host(builder, test, each) for each in zip(yes.shape, no.shape, strict=True))
    if stan and stan.is_fixed:
        return values.on_host(builder, stan, shape)
    kind = values.type_of([yes, no])
    found = values.each_index(
        builder,
        shape,
        lambda index: Value(
            builder.choose(test, kind, *(partial(builder.read, it.op, *index) for it in (yes, no)))
        ),
    )
    return replace(found, var=var, stan=stan)


def chosen(
    builder: Builder, test: Op, yes: Side, no: Side, declines: list[Decline]
) -> Mapping[str, Value]:
    """A value that only one side gives is read only after that one.

    If the data take a side that has no kernel, Stan runs the statement. `declines` gains why.
    """
    test = formula(builder, "x != 0", test)
    if test.number is not None:
        return (yes if test.number else no)()
    first, second = _run(builder, test, yes), _run(builder, formula(builder, "not x", test), no)
    if isinstance(first, DeclinedError):
        first, second = second, first
    if isinstance(first, DeclinedError):
        raise second if isinstance(second, DeclinedError) else first
    if isinstance(second, DeclinedError):
        declines.append(second.decline)
        return first
    both = {it: _joined(builder, test, first[it], second[it]) for it in first if it in second}
    return {**first, **second, **both}


class Meeting:
    """Within a row: where each of the branches that follow leaves a container of one shape."""

    def __init__(self, builder: Builder, name: str) -> None:
        self._builder, self._name, self._depth = builder, name, builder.depth
        self.value: Value | None = None

    def put(self, value: Value) -> None:
        builder = self._builder
        if not self.value:
            if not builder.is_known_at(self._depth, value.shape):
                raise Reason.UNKNOWN_SIZE(self._name)
            with builder.outside(self._depth):
                self.value = Value(builder.cell(value.op.type, value.shape), shape=value.shape)
        if (value.op.type, value.shape) != (self.value.op.type, self.value.shape):
            raise Reason.UNKNOWN_SIZE(self._name)
        self.value = replace(self.value, var=self.value.var or value.var)
        with builder.loops(value.shape) as index:
            builder.store(self.value.op, builder.read(value.op, *index), *index)
