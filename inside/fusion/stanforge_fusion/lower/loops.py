"""Turns a loop over rows into a map for what it assigns, and a sweep for each of its sums."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..front.tree import Stmt
from ..ir.builder import Builder
from ..ir.declines import DeclinedError, Reason
from ..ir.formulas import formula
from ..ir.ops import NOTHING, ONE, Index, Op
from ..library import indexing, sums, values
from ..library.values import Value
from . import nests
from .rows import RowScope, accumulator
from .scope import Scope, Variable


def _own_part(builder: Builder, whole: Value, places: Sequence[int], index: Index) -> Value:
    given = dict(zip(places, index, strict=True))
    selectors = [given.get(at, indexing.Range()) for at in range(len(whole.shape))]
    return indexing.select(builder, whole, *selectors)


def _result(builder: Builder, made: Op, number: int, places: tuple[int, ...]) -> Op:
    own = made.yields[number]
    return builder.emit(Op("result", (made,), own.type, (number, places), len(places) + own.rank))


@dataclass(frozen=True)
class Rows:
    scope: Scope
    nest: nests.Nest
    firsts: Index
    counts: Index

    def _run(self, index: Index) -> dict[str, Value]:
        """What one row leaves in each container and accumulator."""
        builder, nest, row = self.scope.builder, self.nest, RowScope.within(self.scope)
        counters = tuple(
            formula(builder, "x + y - 1", *it) for it in zip(index, self.firsts, strict=True)
        )
        for loop, counter in zip(nest.loops, counters, strict=True):
            row.set(loop.name, Variable(Value(counter)))
        for name in nest.scratch:
            if not (old := self.scope.find(name)):
                raise Reason.NOT_NUMBERS(name)
            row.declare(name, old.value.is_integer, old.var, old.value.shape)
        for name, places in nest.places.items():
            part = _own_part(builder, whole := self.scope.lookup(name), places, counters)
            row.declare(nests.own(name), whole.is_integer, whole.var, part.shape)
            row.put(nests.own(name), (), part)
        for name in nest.sums:
            row.set(accumulator(name), Variable(Value(NOTHING)))
        row.run_row(nest.body)
        return {name: row.lookup(nests.own(name)) for name in nest.places} | {
            name: replace(row.lookup(accumulator(name)), var=name in row.adds_var)
            for name in nest.sums
        }

    def _assigned(self, name: str, written: Op) -> Value:
        """The whole container, of which the loop may have left some rows as they were."""
        builder, old, places = self.scope.builder, self.scope.lookup(name), self.nest.places[name]
        extents = tuple(old.shape[at] for at in places)
        if self.counts == extents and set(self.firsts) == {ONE}:
            return Value(written, old.var, old.shape)
        rest = tuple(each for at, each in enumerate(old.shape) if at not in places)

        def row(index: Index) -> list[Op]:
            cell = builder.cell(old.op.type, rest)

            def copy(whole: Op, own: Index) -> None:
                with builder.loops(rest) as inner:
                    given, others = dict(zip(places, own, strict=True)), iter(inner)
                    full = [given.get(at) or next(others) for at in range(len(old.shape))]
                    builder.store(cell, builder.read(whole, *full), *inner)

            own, inside = indexing.within(builder, index, self.firsts, self.counts)
            builder.branch(inside, lambda: copy(written, own), lambda: copy(old.op, index))
            return [cell if rest else builder.read(cell)]

        merged = builder.rows("map", extents, row)
        return Value(_result(builder, merged, 0, places), old.var, old.shape)

    def lower(self) -> tuple[dict[str, Value], dict[str, Value]]:
        """Each container afterwards, and what is added to each accumulator: "" is the target."""
        builder, nest = self.scope.builder, self.nest
        if len(nest.sums) == 1 and not nest.places:
            [name] = nest.sums
            return {}, {name: sums.total(builder, self.counts, lambda it: self._run(it)[name])}
        left: dict[str, Value] = {}

        def row(index: Index) -> list[Op]:
            left.update(self._run(index))
            return [each.op for each in left.values()]

        made, every = builder.rows("map", self.counts, row), tuple(range(len(self.counts)))
        results = {
            it: _result(builder, made, at, nest.places.get(it, every)) for at, it in enumerate(left)
        }
        totals = {
            name: sums.of_elements(builder, Value(results[name], left[name].var, self.counts))
            for name in nest.sums
        }
        return {name: self._assigned(name, results[name]) for name in nest.places}, totals


def rows_of(scope: Scope, loop: Stmt, surroundings: Sequence[Stmt]) -> Rows:
    """As many of the nested loops as can be taken for rows."""
    for loops, body in nests.depths(loop):
        try:
            with scope.builder.attempt():
                nest = nests.analyse(loops, body, scope.is_container, surroundings)
                bounds = [tuple(map(scope.number, each.exprs)) for each in loops]
                counts = tuple(values.count(scope.builder, *each) for each in bounds)
                if not all(each.is_fixed for each in counts):
                    raise Reason.UNKNOWN_ROWS()
        except DeclinedError as error:
            refusal = error
        else:
            return Rows(scope, nest, tuple(first for first, _ in bounds), counts)
    raise refusal
