"""If a row only prepares one vectorised density, that density's elements become rows too.

So `for (k in 1:3) y[k] ~ normal(...)` has as many rows as y has numbers, and not three.
"""

from ..ir import ops
from ..ir.ops import ZERO, Index, Op
from ..ir.program import Program
from ..ir.rewriter import Rewriter
from ..library import terms

_MOST_PREPARATION = 16


def _inner(sweep: Op) -> Op | None:
    [inner] = sweep.yields
    if inner.kind != "sum" or not inner.attr or not all(each.is_fixed for each in inner.args):
        return None
    others = [each for each in sweep.body if each is not inner]
    has_loops = any(each.params or each.rank for each in ops.walk(others))
    steps = sum(each.kind == "call" and bool(each.attr.value) for each in others)
    return None if has_loops or steps > _MOST_PREPARATION else inner


class _Spread(Rewriter):
    def changes(self, op: Op) -> bool:
        return op.kind == "sum"

    def op(self, op: Op) -> Op | None:
        if op.kind != "sweep" or not (inner := _inner(op)):
            return self.copy(op)
        empty = terms.is_empty(self.builder, inner.args)

        def row(index: Index) -> list[Op]:
            outside, at = self.values, op.body.index(inner)
            # With no inner rows, Stan's own code runs. What follows from that holds only here.
            self.values = outside | {empty: ZERO} | dict(zip(op.params, index, strict=False))
            self.block(op.body[:at])
            [self.values[inner]] = found = self.row(inner, index[len(op.params) :])
            self.block(op.body[at + 1 :])
            self.values = outside
            return list(found)

        return self.rows(op, self.all((*op.args, *inner.args)), row)


def spread(program: Program) -> Program:
    return _Spread(program).run()
