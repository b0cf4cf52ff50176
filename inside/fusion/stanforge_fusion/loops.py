"""Turns a loop over rows into a kernel for each of its sums, and a rule for what it assigns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from . import arithmetic, definitions, indexing, nests, tree
from .ir import DeclinedError
from .items import ONE, Box, Index, Number, element, made_from, shape_of, unset
from .rows import RowScope
from .scope import Scope, Variable
from .tree import Stmt


@dataclass(frozen=True)
class _Rows:
    scope: Scope
    """As it is before the loop."""
    nest: nests.Nest
    firsts: Index
    counts: Index

    def run(self, index: Index, adds_to: str | None = None) -> RowScope:
        context, nest, row = self.scope.context, self.nest, RowScope.within(self.scope, adds_to)
        counters = list(map(partial(arithmetic.offset, context), index, self.firsts))
        for loop, counter in zip(nest.loops, counters, strict=True):
            row.variables[loop.name] = Variable(counter)
        for name in nest.scratch:
            old = self.scope.lookup(name)
            row.declare(name, old.integer, old.var, shape_of(old), unset(old.integer))
        for name, places in nest.places.items():
            whole, given = self._box(name), dict(zip(places, counters, strict=True))
            selectors = [given.get(at, indexing.Range()) for at in range(len(whole.shape))]
            part = indexing.part(context, whole, *selectors)
            row.declare(nests.own(name), whole.integer, whole.var, shape_of(part), part)
        self._read_ahead(index)
        row.run_row(nest.body)
        for name in map(nests.own, nest.places):
            if isinstance(found := row.lookup(name), Number):
                row.variables[name] = Variable(context.pinned(found))
        return row

    def _read_ahead(self, index: Index) -> None:
        """A row variable that several branches read is computed once, before them all."""
        own = [("variable", each.name) for each in self.nest.loops]
        for expr in tree.expressions(self.nest.body) if set(self.firsts) == {ONE} else ():
            if expr.kind == "indexed" and [(it.kind, it.name) for it in expr.args[1:]] == own:
                held = self.scope.variables.get(expr.args[0].name)
                box = held.item if isinstance(held, Variable) else None
                is_whole = isinstance(box, Box) and box.shape == self.counts
                if isinstance(box, Box) and is_whole and expr.args[0].kind == "variable":
                    box.at(index)

    def _box(self, name: str) -> Box:
        found = self.scope.lookup(name)
        assert isinstance(found, Box)
        return found

    def sum(self, name: str) -> Number:
        """If a row only prepares one vectorised call, that call's elements are rows too."""
        context, (*before, last) = self.scope.context, self.nest.body
        may_spread = last.kind == "target" and not self.nest.places and nests.only_prepares(before)
        with context.having(spread=last.value if may_spread else None):
            sweep = context.write_sweep(self.counts, partial(self.run, adds_to=name))
        sweep.covered.update(context.definitions[-1:])
        return context.launch(sweep)

    def rule(self, name: str, visit: Callable[[Index], RowScope]) -> Box:
        context, old, places = self.scope.context, self._box(name), self.nest.places[name]
        site, extents = context.site, tuple(old.shape[at] for at in places)
        is_whole = self.counts == extents and set(self.firsts) == {ONE}

        def at(index: Index) -> Number:
            with context.having(site=site):
                own = tuple(index[each] for each in places)
                row, inside = definitions.within(context, own, self.firsts, self.counts)
            rest = tuple(each for place, each in enumerate(index) if place not in places)

            def written() -> Number:
                return element(visit(row).lookup(nests.own(name)), rest)

            if is_whole:
                return written()
            before = old.at(index)
            return context.choose(inside, written, lambda: before)

        def prepare(row: Number) -> None:
            visit((context.pinned(row),))

        read = map(self._box, filter(self.scope.is_container, tree.read_in(self.nest.loops[:1])))
        found = replace(made_from([old, *read], old.shape, at), integer=old.integer)
        return replace(found, prepare=prepare if is_whole and places == (0,) else None)


def _rows(scope: Scope, loop: Stmt, surroundings: Sequence[Stmt]) -> _Rows:
    """As many of the nested loops as can be taken for rows."""
    for loops, body in nests.depths(loop):
        try:
            nest = nests.analyse(loops, body, scope.is_container, surroundings)
            bounds = [tuple(map(scope.number, each.exprs)) for each in loops]
            counts = tuple(arithmetic.count(scope.context, *each) for each in bounds)
            if not all(each.is_known_early for each in counts):
                raise DeclinedError("the number of its rows does not follow from the data")
        except DeclinedError as error:
            refusal = error
        else:
            before = replace(scope, variables=dict(scope.variables))
            return _Rows(before, nest, tuple(first for first, _ in bounds), counts)
    raise refusal


def fuse(scope: Scope, loop: Stmt, surroundings: Sequence[Stmt]) -> dict[str, Number]:
    """Gives what the loop adds to each accumulator, and under "" to the target."""
    rows = _rows(scope, loop, surroundings)
    for name in rows.nest.places:
        if isinstance(held := scope.variables[name], Stmt):
            raise DeclinedError(
                scope.left_out.get(held) or f"other statements need all of {name} at once"
            )
    visit = definitions.define(scope.context, rows.counts, rows.run)
    for name in rows.nest.places:
        definitions.set_rule(scope, name, rows.rule(name, visit))
    return {name: rows.sum(name) for name in rows.nest.sums}
