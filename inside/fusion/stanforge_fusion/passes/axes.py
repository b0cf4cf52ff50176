"""Chooses a sweep's axes so that a matrix of data times one of weights becomes a product.

A sweep over `to_vector(M)` gets M's two axes. An axis that picks the column of weights becomes a
loop within the row.
"""

from collections.abc import Sequence

from ..ir import ops
from ..ir.formulas import formula
from ..ir.ops import Index, Op
from ..ir.program import Program
from ..ir.rewriter import Rewriter
from .products import factors


def _other_factor(size: Op, height: Op) -> Op | None:
    if size.calls("*") and size.args[0] is height:
        return size.args[1]
    is_multiple = size.kind == "linear" and size.args == (height,) and not size.attr[0]
    return ops.integer(size.attr[1]) if is_multiple else None


class _Unflatten(Rewriter):
    def changes(self, op: Op) -> bool:
        return op.calls("modulus")

    def op(self, op: Op) -> Op | None:
        if op in self.values and op.calls("modulus", "quotient"):
            return self.values[op]
        if op.kind != "sweep" or len(op.params) > 1:
            return self.copy(op)
        steps = [
            each
            for each in op.body
            if each.calls("modulus", "quotient")
            and (each.args[0].args, each.args[0].attr) == (op.params, (-1, 1))
        ]
        if not steps or not (width := _other_factor(op.args[0], height := steps[0].args[1])):
            return self.copy(op)

        def row(index: Index) -> Sequence[Op]:
            for each in (it for it in steps if it.args[1] is height):
                self.values[each] = self.builder.shifted(index[each.calls("quotient")], -1)
            return self.row(op, (formula(self.builder, "x + z * (y - 1)", *index, height),))

        return self.rows(op, (height, width), row)


class _Nest(Rewriter):
    def changes(self, op: Op) -> bool:
        return op.kind == "sweep" and len(op.params) > 1

    def op(self, op: Op) -> Op | None:
        if not self.changes(op):
            return self.copy(op)
        sums = [each for each in op.body if each.kind == "sum"]
        found = (pair for it in op.params for each in sums if (pair := factors(each, (it,))))
        columns = (
            weight.args[2]
            for row, weight in found
            if row.args[1] not in weight.args[2:] and weight.args[2:]
        )
        if not (column := next(columns, None)):
            return self.copy(op)
        builder, at = self.builder, op.params.index(column)

        def row(index: Index) -> Sequence[Op]:
            # With no column, a row would make none of its checks.
            builder.claim("guard", formula(builder, "x > 0", op.args[at]))
            return [
                builder.rows(
                    "sum", column.args, lambda own: self.row(op, (*index[:at], *own, *index[at:]))
                )
            ]

        return self.rows(op, op.args[:at] + op.args[at + 1 :], row)


def choose_axes(program: Program) -> Program:
    return _Nest(_Unflatten(program).run()).run()
