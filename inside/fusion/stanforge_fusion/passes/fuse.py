"""Computes each map in the sweeps that read it, so that none is left."""

from collections.abc import Sequence
from functools import cache, partial

from ..ir import ops
from ..ir.ops import ONE, Index, Op
from ..ir.program import Branch, Program, Step
from ..ir.rewriter import Rewriter
from .reads import Access, accesses


class _Fuse(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._paths = {
            op: step.path for step in program.steps for op in ops.walk(step.ops) if op.kind == "map"
        }
        self._path: tuple[Branch, ...] = ()
        self._own_rows = cache(self._find_own_rows)

    def step(self, step: Step) -> Step:
        self._path = step.path
        return super().step(step)

    def _find_own_rows(self, reader: Op) -> list[Access]:
        return [
            each for each in accesses(reader) if each.array.kind != "either" and each.is_own_row
        ]

    def _was_run(self, made: Op) -> Op:
        """A map may stand in a branch that the sweep need not have taken."""
        path = self._paths[made]
        return ONE if path == self._path[: len(path)] else self.builder.host(path[-1].reached)

    def _compute_ahead(self, reader: Op, index: Index) -> None:
        """What a row reads at its own index is computed once, before all its branches and loops."""
        own = dict(zip(reader.params, index, strict=True))
        for each in self._own_rows(reader):
            made = each.map
            if self._was_run(made) is ONE or not any(it.rank for it in made.yields):
                self._element(made, tuple(own[it] for it in each.index), is_ahead=True)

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
            return builder.once(
                (array, index), lambda: builder.choose(array.attr, array.type, *sides)
            )
        made, number, places = ops.source(array)
        own = tuple(index[at] for at in places)
        builder.guard_index(own, self.all(made.args))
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
            case "read":
                return self._read(op.args[0], self.all(op.args[1:]))
            case "visit":
                visit = partial(self._element, op.args[0], self.all(op.args[1:]))
                self._compute_ahead(op.args[0], visit.args[1])
                self.builder.when(self._was_run(op.args[0]), visit)
            case "sweep":
                return self.rows(op, self.all(op.args), partial(self._row, op))
            case _:
                return self.copy(op)
        return None

    def _row(self, sweep: Op, index: Index) -> Sequence[Op]:
        self._compute_ahead(sweep, index)
        return self.row(sweep, index)


def fuse(program: Program) -> Program:
    return _Fuse(program).run()
