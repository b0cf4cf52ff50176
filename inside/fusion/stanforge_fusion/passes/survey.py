"""Splits each sweep in two. Its survey goes once through what the data alone decide.

The survey proves every index, measures every count, and notes which parameters each row reads. It
takes both sides of a branch that a parameter chooses. The rows then need none of that.
"""

from collections.abc import Sequence

from ..ir.ops import Index, Op
from ..ir.program import Program
from ..ir.rewriter import Rewriter
from .dependence import Facts, needed


class _Survey(Rewriter):
    _wanted: set[Op] | None = None
    _facts: Facts | None = None
    """While the survey is being copied."""

    def _only(self, wanted: set[Op], sweep: Op, index: Index) -> None:
        self._wanted = wanted
        self.values |= zip(sweep.params, index, strict=True)
        self.block(sweep.body)
        self._wanted = None

    def _sweep(self, sweep: Op) -> Op:
        facts = Facts(sweep.body)
        for_rows = needed(facts.around, [*sweep.yields, *filter(facts.may_fail, facts.around)])
        marks = {each.attr for each in for_rows if each.kind in ("read", "product")}
        roots = [
            each
            for each in facts.around
            if (each.kind == "guard" and not facts.varies(each))
            or (each.kind == "place" and each.attr in marks)
            or each.kind == "measure"
        ]

        def row(index: Index) -> Sequence[Op]:
            self._only(for_rows, sweep, index)
            return self.all(sweep.yields)

        made = self.builder.rows("sweep", self.all(sweep.args), row, sweep.attr)
        with self.builder.block(made.params, is_row=True) as made.otherwise:
            self._facts = facts
            self._only(needed(facts.around, roots, facts.varies), sweep, made.params)
            self._facts = None
        return made

    def changes(self, op: Op) -> bool:
        return op.kind == "sweep"

    def op(self, op: Op) -> Op | None:
        if op.kind == "sweep":
            return self._sweep(op)
        if self._wanted is not None and op not in self._wanted:
            return None
        if op.kind == "if" and self._facts and self._facts.varies(op):
            self.block([*op.body, *op.otherwise])
            return None
        return self.copy(op)


def split_survey(program: Program) -> Program:
    return _Survey(program).run()
