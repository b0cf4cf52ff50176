"""Finds a row of a matrix of data times weights, however it was written.

Such a product has an operation of its own, because its derivative can be found by columns, and
then needs no number for each row and weight.
"""

from ..ir import ops
from ..ir.formulas import formula
from ..ir.ops import Index, Op
from ..ir.program import Program
from ..ir.rewriter import Rewriter

_MOVABLE = ("linear", "call", "read", "guard")


def factors(total: Op, loops: Index) -> tuple[Op, Op] | None:
    """The reads of the matrix and of the weights. A matrix of weights needs a loop of its own."""
    [term], counter = total.yields, total.params[0]
    if len(total.params) > 1 or not (total.args[0].floats and term.calls("Times__")):
        return None
    for row, weight in (term.args, term.args[::-1]):
        if not all(it.kind == "read" and it.args[0].floats for it in (row, weight)):
            continue
        matrix, weights = row.args[0], weight.args[0]
        is_row = matrix.is_fixed and matrix.type == "real" and row.args[2:] == (counter,)
        is_column = weight.args[1] is counter and weight.args[2:] in (
            (),
            loops[:1] * (len(loops) == 1),
        )
        if is_row and is_column and weights.type == "real":
            return row, weight
    return None


class _Products(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._around = dict(ops.nested(op for step in program.steps for op in step.ops))

    def changes(self, op: Op) -> bool:
        return op.kind == "sum"

    def op(self, op: Op) -> Op | None:
        if op.kind != "sum":
            return self.copy(op)
        loops = tuple(it for each in self._around[op] if each.kind != "sweep" for it in each.params)
        if not (found := factors(op, loops)):
            return self.copy(op)
        (row, weight), [counter], moving = found, op.params, set(op.params)
        for each in op.body:
            moving.update([each] if moving & set(each.args) else [])
        ranges = [it for it in moving if it.calls("within") and it.args[0] is counter]
        guards = {it for it in moving if it.kind == "guard" and it.args[0] in ranges}
        is_plain = moving == {counter, *found, *op.yields, *ranges, *guards}
        if not is_plain or row.args[1] in moving or any(it.kind not in _MOVABLE for it in op.body):
            return self.copy(op)
        builder, count = self.builder, self.value(op.args[0])
        self.block(each for each in op.body if each not in moving)
        matrix, index, weights, *column = self.all(
            (*row.args[:2], weight.args[0], *weight.args[2:])
        )
        (height, width), (length, *columns) = builder.extents(matrix), builder.extents(weights)
        builder.guard_index((index, *column), (height, *columns))
        for each in (width, length, *(self.value(it.args[1]) for it in op.body if it in ranges)):
            builder.claim("guard", formula(builder, "x <= y", count, each))
        return builder.pure(Op("product", (matrix, weights, index, count, *column), "real"))


def find_products(program: Program) -> Program:
    return _Products(program).run()
