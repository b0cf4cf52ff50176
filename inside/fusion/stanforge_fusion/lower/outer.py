"""Statements outside the loops over rows, in the model or in a function that it calls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..front.tree import Expr, Stmt
from ..ir import ops
from ..ir.declines import Reason
from ..ir.ops import ZERO, Index, Op
from ..library import arithmetic, indexing, values
from ..library.values import Value
from . import data_loops, loops
from .rows import RowScope
from .scope import Scope, Variable


@dataclass
class OuterScope(Scope):
    """As it stands, this runs an inlined function, none of whose variables the host holds."""

    surroundings: Sequence[Stmt] = ()

    def run_function(self, body: Sequence[Stmt]) -> Value | None:
        if self.builder.in_kernel:
            return RowScope.within(self).run_function(body)
        inner = OuterScope(self.lowering, self.variables, self.var, self.propto, self.calls, body)
        for each in body:
            with self.lowering.at(each):
                if each.kind == "return" and each.value:
                    return inner.evaluate(each.value)
                inner.run(each)
        return None

    def run(self, statement: Stmt) -> None:
        match statement.kind:
            case "declare":
                self.declare(statement)
            case "assign":
                self.assign(statement.name, statement.exprs, self.evaluate(statement.given))
            case "for" | "while" if self.calls and (left := data_loops.results(self, statement)):
                for name, op in left.items():
                    shape = self.variables[name].value.shape
                    self.set(name, Variable(values.on_host(self.builder, op, shape)))
            case "for":
                self._loop(statement)
            case "block":
                for each in statement.body:
                    with self.lowering.at(each):
                        self.run(each)
            case "call" if statement.given.calls("FnValidateSize"):
                pass  # the data decide it, and Stan's own code runs once
            case "call" if statement.given.calls("FnCheckLower", "FnCheckUpper"):
                self._check(statement.given)
            case "call" if statement.given.calls("FnPrint"):
                raise Reason.PRINTS()
            case "call":
                raise Reason.NO_KERNEL(statement.given.name)
            case kind:
                place = f" in {self.calls[-1]}" if self.calls else ""
                raise Reason.OUTSIDE_ROWS(f"the {kind} statement{place}")

    def _loop(self, loop: Stmt) -> None:
        rows = loops.rows_of(self, loop, self.surroundings)
        containers, totals = rows.lower()
        for name, value in containers.items():
            self.define(name, value)
        for name, term in totals.items():
            self.add_to(name, term)

    def _check(self, call: Expr) -> None:
        """If a loop made the container, it is checked by the rows of that loop."""
        builder, (whole, bound) = self.builder, map(self.evaluate, call.args)
        shape = arithmetic.common_shape(builder, [whole.shape, bound.shape])
        if not shape:
            raise Reason.NO_SUM()
        places = ops.source(whole.op)[2]

        def row(index: Index) -> list[Op]:
            with builder.loops(
                tuple(it for at, it in enumerate(shape) if at not in places)
            ) as inner:
                given, others = dict(zip(places, index, strict=True)), iter(inner)
                full = [given.get(at) or next(others) for at in range(len(shape))]
                arithmetic.apply(
                    builder, call.name, *(values.at(builder, it, *full) for it in (whole, bound))
                )
            return []

        builder.rows("map", tuple(shape[at] for at in places), row)

    def declare(self, statement: Stmt) -> None:
        builder, kind, var = self.builder, statement.type, statement.autodiff and self.var
        if not kind.is_numeric:
            raise Reason.NOT_NUMBERS(statement.name)
        nothing = values.unset(kind.base == "int")
        shape = values.note_sizes(builder, tuple(map(self.number, statement.exprs)))
        value = Value(nothing, var, stan=values.promoted(builder, nothing, var) if var else nothing)
        if kind.rank:
            value = values.each_index(builder, shape or (ZERO,) * kind.rank, lambda _: value)
        is_list = kind.base == "int" and 0 < len(shape) <= 3 and ZERO not in shape
        if is_list and all(each.is_fixed for each in shape):  # a loop over the data may fill it
            value = replace(
                value, stan=values.host_call(builder, "rep_array", kind, nothing, *shape)
            )
        self.set(statement.name, Variable(value, var))
        self.define(statement.name, value)
        if statement.value:
            self.assign(statement.name, (), self.evaluate(statement.value))

    def define(self, name: str, value: Value) -> None:
        old = self.variables[name]
        self.set(name, replace(old, value=replace(value, var=old.var)))

    def assign(self, name: str, indices: Sequence[Expr], value: Value) -> None:
        builder, old = self.builder, self.variables[name]
        value = self.kept(value if old.value.is_integer else self.converted(value, old.var))
        if indices:
            selectors = list(map(self.selector, indices))
            value = indexing.overwritten(builder, name, self.lookup(name), selectors, value)
        if ZERO not in old.value.shape:
            shape = arithmetic.common_shape(builder, [old.value.shape, value.shape])
            value = replace(value, shape=shape)
        self.define(name, value)

    def add_to(self, name: str, term: Value) -> None:
        self.assign(name, (), arithmetic.apply(self.builder, "Plus__", self.lookup(name), term))
