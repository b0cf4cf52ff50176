"""A sum that only goes to the target is added last, so the host works while the device does."""

from collections import Counter
from collections.abc import Iterator

from ..ir import ops
from ..ir.ops import Op
from ..ir.program import Program, Step, outermost
from ..ir.rewriter import Rewriter


class _Defer(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._paths = program.paths

    def step(self, step: Step) -> Step:
        self._may_defer = step.may_defer
        roots = [each for op, _ in outermost(step.ops, -1) for each in op.args if each.floats]
        inner = (it for each in ops.operands(*roots) if each.floats for it in each.args)
        self._uses = Counter([*roots, *inner])
        return super().step(step)

    def _is_always_added(self, sweep: Op) -> bool:
        """The run-time adds a deferred sum once, whenever it has been launched."""
        return self._paths[sweep][: len(self.path)] == self.path

    def changes(self, op: Op) -> bool:
        return op.kind == "target"

    def op(self, op: Op) -> Op | None:
        if op.kind != "target" or not self._may_defer:
            return self.copy(op)
        uses = self._uses

        def terms(value: Op) -> Iterator[Op]:
            is_sum = value.kind == "host" and value.attr.expr.calls("Plus__") and uses[value] < 2
            yield from (it for each in value.args for it in terms(each)) if is_sum else [value]

        for each in terms(op.args[0]):
            if each.is_host("total") and uses[each] < 2 and self._is_always_added(each.args[0]):
                self.builder.emit(Op("defer", self.all(each.args)))
            elif each.number != 0:
                self.builder.emit(Op("target", (self.value(each),)))
        return None


def defer(program: Program) -> Program:
    return _Defer(program).run()
