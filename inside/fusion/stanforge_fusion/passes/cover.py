"""Stan computes every element of an array, and throws at a bad one even if nothing reads it.

So a map that can fail, and that no sweep carries out whole, is visited by one.
"""

from collections.abc import Sequence
from functools import partial

from ..ir.ops import NOTHING, ONE, Index, Op
from ..ir.program import Program, outermost, switch_for, through_sides
from ..ir.rewriter import Rewriter
from .dependence import Facts
from .reads import accesses


class _Cover(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._facts = Facts([op for step in program.steps for op in step.ops])
        self._paths = program.paths
        self._regions = regions = {
            op: region
            for step in program.steps
            for op, region in outermost(step.ops, step.region)
            if op.kind in ("map", "sweep")
        }
        self._covered: set[Op] = set()
        self._seen: set[tuple[object, ...]] = set()
        self._visits: dict[Op, list[Op]] = {}
        """The maps that each sweep visits. A map stands for a sweep of its own."""
        unswitched = {op for step in program.steps for op in through_sides(step.ops)}
        later: dict[tuple[int, Index], list[Op]] = {}
        for op, region in reversed(regions.items()):
            alike = later.setdefault((region, op.args), [])
            if op.kind == "sweep" or (op not in self._covered and self._facts.can_fail(op)):
                may_join = op.kind == "map" and op in unswitched
                # While a region is on, so are those that read it.
                readers = sorted(a for a, b in program.needs if b == region) if may_join else ()
                others = (it for each in readers for it in later.get((each, op.args), ()))
                hosts = (it for it in (*alike, *others) if may_join and self._runs_with(it, op))
                sweep = next(hosts, op)
                alike += [op] * (sweep is op)
                self._visits.setdefault(sweep, []).extend([op] * (op.kind == "map"))
                self._follow(sweep, op, 0)

    def _runs_with(self, sweep: Op, made: Op) -> bool:
        """Whether the sweep runs whenever that map does, and can tell whether it did."""
        path, its = self._paths[sweep], self._paths[made]
        return its[: len(path)] == path and all(each.is_fixed for each in its[len(path) :])

    def _follow(self, sweep: Op, reader: Op, first: int) -> None:
        """The sweep's first index is that param. If a later one has no rows, Stan runs."""
        path = self._paths[sweep]
        if (key := (reader, first, path)) in self._seen:
            return
        self._seen.add(key)
        if self._runs_with(sweep, reader):
            self._covered.add(reader)
        for each in accesses(reader):
            if (
                each.array.kind != "either"
                and each.is_own_row
                and reader.params[first] in each.index
            ):
                self._follow(sweep, each.map, each.index.index(reader.params[first]))

    def changes(self, op: Op) -> bool:
        return op in self._visits

    def op(self, op: Op) -> Op | None:
        if op not in self._visits:
            return self.copy(op)
        if op.kind == "map":
            self.values[op] = self.copy(op) or op

        builder, switches = self.builder, dict.fromkeys(self._visits[op], ONE)
        for each in (it for it in switches if self._regions[it] != self._regions[op]):
            switches[each] = builder.host(switch_for(self._regions[each]))
            builder.pure(Op("send", (switches[each],)))

        def row(index: Index) -> Sequence[Op]:
            for each, switch in switches.items():
                builder.when(switch, partial(builder.emit, Op("visit", (self.value(each), *index))))
            return self.row(op, index) if op.kind == "sweep" else [NOTHING]

        sweep = self.builder.rows("sweep", self.all(op.args), row, op.kind == "map")
        return sweep if op.kind == "sweep" else None


def cover(program: Program) -> Program:
    return _Cover(program).run()
