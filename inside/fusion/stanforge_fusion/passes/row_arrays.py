"""Within a row, a map is either computed where it is read or else stored in a cell, once."""

from collections import defaultdict

from ..ir import ops
from ..ir.ops import Op
from ..ir.program import Program
from ..ir.rewriter import Rewriter
from .dependence import Facts
from .reads import Access


def _inlined(facts: Facts) -> set[Op]:
    """A map that only rearranges costs nothing to repeat. One that can fail must be read whole."""
    uses: dict[Op, list[Access]] = defaultdict(list)
    for op, around in facts.around.items():
        if op.kind == "read" and op.args[0].kind == "map" and facts.around[op.args[0]]:
            uses[op.args[0]].append(Access(op, around[len(facts.around[op.args[0]]) :]))
    found, costly, failing = set(), set(), set()
    for made in (it for it, around in facts.around.items() if it.kind == "map" and around):
        body = list(ops.walk(made.body))
        read = [each.args[0] for each in body if each.kind == "read"]
        works = any(
            it.kind in ("loop", "sum") or (it.kind == "call" and it.attr.value) for it in body
        )
        is_costly = works or any(it in costly or (it.kind == "either") for it in read)
        is_costly |= len([it for it in read if it in found]) > 1  # copies of copies multiply
        can_fail = facts.can_fail(made) or any(each in failing for each in read)
        own = uses[made]
        is_once = len(own) == 1 and (not own[0].around or own[0].is_once)
        if (is_once and own[0].is_whole) if can_fail else (is_once or not own or not is_costly):
            found.add(made)
            costly.update([made] * is_costly)
            failing.update([made] * can_fail)
    return found


class _RowArrays(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._facts = Facts([op for step in program.steps for op in step.ops])
        self._inlined = _inlined(self._facts)

    def changes(self, op: Op) -> bool:
        return op.kind == "map" and bool(self._facts.around[op])

    def op(self, op: Op) -> Op | None:
        builder = self.builder
        if op in self._inlined:
            return None
        if op.kind == "read" and (made := op.args[0]) in self._inlined:
            index = self.all(op.args[1:])
            builder.guard_index(index, self.all(made.args))
            return builder.once((made, index), lambda: self.row(made, index)[0])
        if op.kind != "map" or not builder.in_kernel:
            return self.copy(op)
        cell = builder.cell(op.type, self.all(op.args))
        with builder.loops(cell.args) as index:
            builder.store(cell, self.row(op, index)[0], *index)
        return cell


def store_or_inline(program: Program) -> Program:
    return _RowArrays(program).run()
