"""Turns a loop over rows into a map for what it assigns, and a sweep for each of its sums."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from ..front.tree import Stmt
from ..ir.builder import Builder
from ..ir.declines import Reason
from ..ir.formulas import formula
from ..ir.ops import NOTHING, ONE, Index, Op
from ..library import indexing, sums, values
from ..library.values import Value
from . import nests
from .rows import RowScope
from .scope import Scope
from .variables import Variable, accumulator


def _own_part(builder: Builder, whole: Value, places: Sequence[int], index: Index) -> Value:
    given = dict(zip(places, index, strict=True))
    selectors = [given.get(at, indexing.Range()) for at in range(len(whole.shape))]
    return indexing.select(builder, whole, *selectors)


def result(builder: Builder, made: Op, number: int, places: tuple[int, ...]) -> Op:
    own = made.yields[number]
    return builder.emit(Op("result", (made,), own.type, (number, places), len(places) + own.rank))


class Rows(ABC):
    scope: Scope
    nest: nests.Nest
    counts: Index

    @property
    @abstractmethod
    def written(self) -> list[str]:
        """The containers that outlast the loop."""

    @abstractmethod
    def run(self, index: Index) -> dict[str, Value]:
        """What one row leaves in each of those, and in each accumulator."""

    @abstractmethod
    def assigned(self, name: str, made: Op, number: int) -> Value:
        """A whole container, from that yield of the map over the rows."""

    def declare(self, row: RowScope, name: str) -> None:
        """The row's own variable, in the place of one from outside the loop."""
        if not (old := self.scope.find(name)):
            raise Reason.NOT_NUMBERS(name)
        row.declare(name, old.value.is_integer, old.var, old.value.shape)

    def added(self, row: RowScope) -> dict[str, Value]:
        return {
            name: replace(row.lookup(accumulator(name)), var=name in row.adds_var)
            for name in self.nest.sums
        }

    def lower(self) -> tuple[dict[str, Value], dict[str, Value]]:
        """Each container afterwards, and what is added to each accumulator: "" is the target."""
        builder, nest = self.scope.builder, self.nest
        if len(nest.sums) == 1 and not self.written:
            [name] = nest.sums
            return {}, {name: sums.total(builder, self.counts, lambda it: self.run(it)[name])}
        left: dict[str, Value] = {}

        def row(index: Index) -> list[Op]:
            left.update(self.run(index))
            return [each.op for each in left.values()]

        made, every = builder.rows("map", self.counts, row), tuple(range(len(self.counts)))
        totals = {
            name: sums.of_elements(
                builder, Value(result(builder, made, at, every), left[name].var, self.counts)
            )
            for at, name in enumerate(nest.sums, len(self.written))
        }
        return {it: self.assigned(it, made, at) for at, it in enumerate(self.written)}, totals


class Passes(Rows):
    """Of a loop whose passes do not depend on each other."""

    def __init__(self, scope: Scope, nest: nests.Nest, surroundings: Sequence[Stmt]) -> None:
        self.scope, self.nest = scope, nests.analyse(nest, scope.is_container, surroundings)
        bounds = [tuple(map(scope.number, each.exprs)) for each in nest.loops]
        self.firsts = tuple(first for first, _ in bounds)
        self.counts = tuple(values.count(scope.builder, *each) for each in bounds)
        if not all(each.is_fixed for each in self.counts):
            raise Reason.UNKNOWN_ROWS()

    @property
    def written(self) -> list[str]:
        return [*self.nest.places]

    def run(self, index: Index) -> dict[str, Value]:
        builder, nest, row = self.scope.builder, self.nest, RowScope.within(self.scope)
        counters = tuple(
            formula(builder, "x + y - 1", *it) for it in zip(index, self.firsts, strict=True)
        )
        for loop, counter in zip(nest.loops, counters, strict=True):
            row.set(loop.name, Variable(Value(counter)))
        for name in nest.scratch:
            self.declare(row, name)
        for name, places in nest.places.items():
            part = _own_part(builder, whole := self.scope.lookup(name), places, counters)
            row.declare(nests.own(name), whole.is_integer, whole.var, part.shape)
            row.put(nests.own(name), (), part)
        for name in nest.sums:
            row.set(accumulator(name), Variable(Value(NOTHING)))
        row.run_row(nest.body)
        return {name: row.lookup(nests.own(name)) for name in nest.places} | self.added(row)

    def assigned(self, name: str, made: Op, number: int) -> Value:
        """The loop may have left some rows as they were."""
        builder, places = self.scope.builder, self.nest.places[name]
        written, old = result(builder, made, number, places), self.scope.lookup(name)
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
        return Value(result(builder, merged, 0, places), old.var, old.shape)
