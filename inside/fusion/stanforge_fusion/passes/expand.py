"""Writes each of Stan's functions as primitives, and drops what nothing needs."""

from ..ir import formulas, ops
from ..ir.ops import Op
from ..ir.program import Program
from ..ir.rewriter import Rewriter
from ..library import densities
from .dependence import needed

_EFFECTS = ("check", "guard", "measure", "place", "give")


class _Expand(Rewriter):
    def changes(self, op: Op) -> bool:
        return op.kind == "call"

    def op(self, op: Op) -> Op | None:
        if op.kind != "call":
            return self.copy(op)
        function, args = op.attr, self.all(op.args)
        if not function.value:
            return densities.shortcut(function, args) or self.builder.call(function, *args)
        named = dict(zip(function.parameters, args, strict=True))
        return self.builder.real(formulas.evaluate(self.builder, function.value, named.__getitem__))


def expand(program: Program) -> Program:
    return _Expand(program).run()


class _Prune(Rewriter):
    """A value that is sent stays only if a kernel takes it."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._needed: set[Op] = set()
        self._taken: set[Op] = set()
        for _, _, sweep in program.sweeps:
            around = dict(ops.nested([*sweep.body, *sweep.otherwise]))
            own = needed(around, [*sweep.yields, *(it for it in around if it.kind in _EFFECTS)])
            self._needed |= own
            self._taken.update(
                ops.inputs(
                    [
                        Op("sweep", sweep.args, yields=sweep.yields),
                        *(Op("call", it.args) for it in own),
                    ]
                )
            )

    def changes(self, op: Op) -> bool:
        return op.kind == "sweep" or (op.kind == "send" and op.args[0] not in self._taken)

    def op(self, op: Op) -> Op | None:
        if op.kind == "send":
            return self.copy(op) if op.args[0] in self._taken else None
        return self.copy(op) if op in self._needed or not self.builder.in_kernel else None


def prune(program: Program) -> Program:
    return _Prune(program).run()
