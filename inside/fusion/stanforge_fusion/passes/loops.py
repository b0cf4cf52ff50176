"""Makes each sum within a row a loop, and takes out of a loop the reads that do not change in it.

A parameter that is read before a loop has one derivative for the row, and not one for each pass.
"""

from collections.abc import Callable, Sequence
from functools import partial

from ..ir.formulas import formula
from ..ir.ops import ONE, Index, Op, real
from ..ir.program import Program
from ..ir.rewriter import Rewriter

_MOVABLE = ("linear", "call", "field", "read", "product", "check", "guard")


def _invariant(loop: Op) -> list[Op]:
    inside, found = {*loop.params, *loop.body}, []
    for op in loop.body:
        if op.kind in _MOVABLE and inside.isdisjoint(op.args):
            inside.remove(op)
            found.append(op)
    return found


class _Loops(Rewriter):
    def _hoisted(self, op: Op, counts: Index, run: Callable[[Sequence[Op]], None]) -> None:
        """A loop with no passes reads nothing, and checks nothing."""
        builder, early = self.builder, _invariant(op)

        def whole() -> None:
            self.block(early)
            run([each for each in op.body if each not in moved])

        moved, has_passes = set(early), ONE
        for each in counts if early else ():
            has_passes = formula(builder, "x and y > 0", has_passes, each)
        builder.when(has_passes, whole)

    def _loop(self, op: Op, body: Sequence[Op]) -> None:
        with self.builder.loop(*self.all(op.args)) as self.values[op.params[0]]:
            self.block(body)

    def _sum(self, op: Op, cell: Op, body: Sequence[Op]) -> None:
        with self.builder.loops(self.all(op.args)) as index:
            self.values |= zip(op.params, index, strict=True)
            self.block(body)
            self.builder.store(cell, self.value(op.yields[0]), adds=True)

    def changes(self, op: Op) -> bool:
        return op.kind in ("sum", "loop")

    def op(self, op: Op) -> Op | None:
        if op.kind == "loop":
            self._hoisted(op, self.all(op.args[:1]), partial(self._loop, op))
            return None
        if op.kind != "sum":
            return self.copy(op)
        cell = self.builder.cell("real", fill=real(0))
        self._hoisted(op, self.all(op.args), partial(self._sum, op, cell))
        return self.builder.read(cell)


def lower_loops(program: Program) -> Program:
    return _Loops(program).run()
