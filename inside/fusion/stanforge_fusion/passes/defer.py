"""A sum that only goes to the target is added last, so the host works while the device does."""

from collections import Counter
from collections.abc import Iterator

from ..ir import ops
from ..ir.ops import Op
from ..ir.program import Program, Step
from ..ir.rewriter import Rewriter


class _Defer(Rewriter):
    def step(self, step: Step) -> Step:
        self._may_defer = step.may_defer
        return super().step(step)

    def changes(self, op: Op) -> bool:
        return op.kind == "target"

    def op(self, op: Op) -> Op | None:
        if op.kind != "target" or not self._may_defer:
            return self.copy(op)
        whole = self.value(op.args[0])
        uses = Counter(it for each in ops.operands(whole) if each.floats for it in each.args)

        def terms(value: Op) -> Iterator[Op]:
            """However often a sum is deferred, it is added once."""
            is_sum = value.kind == "host" and value.attr.expr.calls("Plus__") and uses[value] < 2
            yield from (it for each in value.args for it in terms(each)) if is_sum else [value]

        for each in terms(whole):
            if each.is_host("total") and uses[each] < 2:
                self.builder.emit(Op("defer", each.args))
            elif each.number != 0:
                self.builder.emit(Op("target", (each,)))
        return None


def defer(program: Program) -> Program:
    return _Defer(program).run()
