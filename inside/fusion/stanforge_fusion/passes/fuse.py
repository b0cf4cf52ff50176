"""Computes each map in the sweeps that read it, so that none is left.

Where a row of a map gives many elements, as a chain does, the rows that read them are regrouped:
one row of the kernel computes it, and then goes through them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from ..front.tree import REAL
from ..ir import ops
from ..ir.formulas import formula
from ..ir.ops import ONE, ZERO, Index, Op
from ..ir.program import Program, switch_of
from ..ir.rewriter import Rewriter
from ..library import indexing, lists, values
from . import keys
from .reads import Access, accesses, is_gathered, is_member


def _gives_many(made: Op) -> bool:
    return len(made.params) == 1 and any(each.rank for each in made.yields)


class _Fuse(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._paths = program.paths
        self._own_rows = cache(self._find_own_rows)
        self._has_members = any(op.kind == "map" and _gives_many(op) for op in self._paths)
        self._may_regroup = self._has_members and not program.is_of_draws
        self._is_probing = False
        self._assumed: dict[Op, Op] = {}
        """In a regrouped sweep: the values of switches, and the row of the map."""
        self._stand_ins: dict[Op, Op] = {}
        self._visitors: dict[Op, Op] = {}
        """The sweeps that only visit one map, each with that map."""
        self._whole: set[Op] = set()
        """The maps of which a regrouped sweep computes every row."""

    def run(self) -> Program:
        program = super().run()
        needless = {each for each, made in self._visitors.items() if made in self._whole}
        steps = (
            replace(step, ops=tuple(it for it in step.ops if it not in needless))
            for step in program.steps
        )
        return replace(program, steps=tuple(steps)) if needless else program

    def _find_own_rows(self, reader: Op) -> list[Access]:
        return [
            each for each in accesses(reader) if each.array.kind != "either" and each.is_own_row
        ]

    def _was_run(self, made: Op) -> Op:
        """A map may stand in a branch that the sweep need not have taken."""
        path = self._paths[made]
        return ONE if path == self.path[: len(path)] else self.builder.host(path[-1].reached)

    def _compute_ahead(self, reader: Op, index: Index) -> None:
        """What a row reads at its own index is computed once, before all its branches and loops."""
        own = dict(zip(reader.params, index, strict=True))
        for each in (it for it in self._own_rows(reader) if it.map not in self._assumed):
            made = each.map
            if self._was_run(made) is ONE or not any(it.rank for it in made.yields):
                self._element(made, tuple(own[it] for it in each.index), is_ahead=True)

    def _compute_members(self, loop: Op) -> None:
        """A loop over the columns of a chain's member computes that member's row first."""
        inside = {*loop.params, *ops.walk(loop.body)}
        for op, around in ops.nested([loop]) if self._has_members else ():
            if (
                op.kind == "read"
                and op.args[0].kind == "result"
                and {it.kind for it in around} == {"loop"}
            ):
                own = Access(op, around)
                is_plain = self._was_run(own.map) is ONE and not lists.is_over_chains(own.map)
                if is_plain and all(map(is_member, own.index)) and inside.isdisjoint(own.index):
                    self.builder.guard_index(self.all(own.index), self.all(own.map.args))
                    self._element(own.map, self.all(own.index))

    def _element(self, made: Op, index: Index, is_ahead: bool = False) -> Sequence[Op]:
        builder = self.builder

        def compute() -> Sequence[Op]:
            self._compute_ahead(made, index)
            if not is_ahead or (was_run := self._was_run(made)) is ONE:
                return self.row(made, index)
            cells = [builder.cell(each.type) for each in made.yields]

            def store() -> None:
                for pair in zip(cells, self.row(made, index), strict=True):
                    builder.store(*pair)

            builder.when(was_run, store)
            return list(map(builder.read, cells))

        return builder.once((made, index), compute)

    def _read(self, array: Op, index: Index) -> Op:
        builder = self.builder
        if array.floats:
            return builder.read(self.value(array), *index)
        if array.kind == "either":
            sides = (partial(self._read, each, index) for each in array.args)
            switch = self._assumed.get(array.attr, array.attr)
            return builder.once((array, index), lambda: builder.choose(switch, array.type, *sides))
        made, number, places = ops.source(array)
        own = tuple(index[at] for at in places)
        builder.guard_index(own, self.all(made.args))
        if self._is_probing and _gives_many(made) and self._was_run(made) is ONE:
            builder.emit(Op("visit", (made, *own)))
        if shared := self._assumed.get(made):
            builder.claim("guard", formula(builder, "x == y", *own, shared))
            own = (shared,)
        found = self._element(made, own)[number]
        rest = (each for at, each in enumerate(index) if at not in places)
        return builder.read(found, *rest) if found.rank else found

    def op(self, op: Op) -> Op | None:
        match op.kind:
            case "map" | "result":
                return None
            case "either":
                self.builder.branch(
                    op.attr, *(partial(self.block, it) for it in (op.body, op.otherwise))
                )
            case "if" if op.args[0] in self._assumed:
                self.block(op.body if self._assumed[op.args[0]] is ONE else op.otherwise)
            case "loop":
                self._compute_members(op)
                return self.copy(op)
            case "read":
                return self._read(op.args[0], self.all(op.args[1:]))
            case "visit":
                visit = partial(self._element, op.args[0], self.all(op.args[1:]))
                self._compute_ahead(op.args[0], visit.args[1])
                self.builder.when(self._was_run(op.args[0]), visit)
            case "sweep":
                found = (self._may_regroup and self._regrouped(op)) or self._plain(op)
                if op.attr and [each.kind for each in op.body] == ["visit"]:
                    self._visitors[found] = op.body[0].args[0]
                return found
            case _:
                return self.copy(op)
        return None

    def _row(self, sweep: Op, index: Index) -> Sequence[Op]:
        self._compute_ahead(sweep, index)
        return self.row(sweep, index)

    def _plain(self, sweep: Op) -> Op:
        return self.rows(sweep, self.all(sweep.args), partial(self._row, sweep))

    def _regrouped(self, sweep: Op) -> Op | None:
        """If the host may hold the map's array, a plain sweep stands in for it then."""
        builder, self._is_probing = self.builder, True
        with builder.block():
            probe = self._plain(sweep)
        self._is_probing = False
        visits = [(op, around) for op, around in ops.nested(probe.body) if op.kind == "visit"]
        wanted = (
            op.args[0]
            for op, _ in visits
            if op.args[1:] != probe.params
            and (lists.is_over_chains(op.args[0]) or not is_gathered(op.args[1]))
        )
        if not (made := next(wanted, None)):
            return None
        read = [(op.args[1], around) for op, around in visits if op.args[0] is made]
        switches = {
            next((it.args[0] for it in reversed(around) if switch_of(it) is not None), ONE)
            for _, around in read
        }
        groups = len(switches) == 1 and keys.rows_by_key(builder, probe, read, made.args[0])
        if not groups:
            return None
        [switch], found = switches, list[Op]()
        self._whole.update([made] * (self._paths[made] == self.path))

        def side(is_on: bool) -> None:
            self._assumed = {switch: ONE if is_on else ZERO}
            found.append(self._by_groups(sweep, made, groups) if is_on else self._plain(sweep))
            self._assumed = {}

        builder.branch(switch, partial(side, True), partial(side, False))
        self._stand_ins |= dict.fromkeys([sweep] * (len(found) - 1), found[-1])
        return found[0]

    def _by_groups(self, sweep: Op, made: Op, groups: lists.Groups) -> Op:
        builder, extents = self.builder, self.all(sweep.args)
        for each in (groups.lengths, groups.before, groups.members):
            builder.pure(Op("send", (each,)))

        def reader(group: Op, place: Index) -> Sequence[Op]:
            offset = builder.shifted(groups.member(group, *place), -1)
            return self._row(sweep, indexing.index_at(builder, offset, extents))

        def row(index: Index) -> Sequence[Op]:
            self._element(made, index[:1])
            self._assumed[made] = index[0]
            length = builder.read(groups.lengths, index[0])
            return [builder.rows("sum", (length,), partial(reader, index[0]), False)]

        # As in any sweep, an empty later axis leaves it to Stan.
        later = formula(builder, "min(x, 1)", values.total_size(builder, extents[1:]))
        return builder.rows("sweep", (made.args[0], *[later] * (later is not ONE)), row, sweep.attr)

    def copy(self, op: Op) -> Op | None:
        found = super().copy(op)
        if not (found and op.is_host("total") and op.args[0] in self._stand_ins):
            return found
        other = self.builder.host(op.attr, self._stand_ins[op.args[0]])
        return values.host_call(self.builder, "Plus__", REAL, found, other)


def fuse(program: Program) -> Program:
    return _Fuse(program).run()
