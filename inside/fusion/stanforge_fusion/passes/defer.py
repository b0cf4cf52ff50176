"""A sum that only goes to the target is added last, so the host works while the device does.

Such sums share one trip. A factor in front of one moves into its rows.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..front.tree import REAL
from ..ir import ops
from ..ir.ops import Index, Op
from ..ir.program import Path, Program, Step, outermost
from ..ir.rewriter import Rewriter
from ..library import arithmetic, values
from ..library.values import Value

Term = tuple[Op, Op | None]
"""A value of the host's, and its factor if it has one."""


def _has_total(value: Op) -> bool:
    return any(each.is_host("total") for each in ops.operands(value))


def _targets(block: Sequence[Op], path: Path) -> Iterator[tuple[Op, Path]]:
    for op in block:
        if op.kind == "side":
            yield from _targets(op.body, (*path, op.attr))
        elif op.kind == "target":
            yield op, path


class _Defer(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._paths = program.paths
        self._factors: dict[Op, Op | None] = {}
        """Of the sweeps that are deferred."""
        self._rest: dict[Op, list[Term]] = {}

    def _times(self, factor: Op | None, other: Op) -> Op:
        return values.host_call(self.builder, "Times__", REAL, factor, other) if factor else other

    def _terms(self, value: Op, factor: Op | None, uses: Counter[Op]) -> Iterator[Term]:
        is_open = value.is_host("builtin") and uses[value] < 2 and _has_total(value)
        parts: list[Term] = []
        match value.attr.expr.name if is_open else "", value.args:
            case "Plus__", (first, second):
                parts = [(first, factor), (second, factor)]
            case "Minus__", (first, second):
                parts = [(first, factor), (second, self._times(factor, ops.real(-1)))]
            case "PMinus__", (only,):
                parts = [(only, self._times(factor, ops.real(-1)))]
            case "Times__", (first, second) if _has_total(first) != _has_total(second):
                total, other = (first, second) if _has_total(first) else (second, first)
                parts = [] if other.rank else [(total, self._times(factor, other))]
            case "Divide__", (first, second) if not _has_total(second):
                inverse = values.host_call(self.builder, "inv", REAL, second)
                parts = [(first, self._times(factor, inverse))]
        if not parts or any(each.rank or each.type != "real" for each, _ in parts):
            yield value, factor
            return
        for each in parts:
            yield from self._terms(*each, uses)

    def step(self, step: Step) -> Step:
        roots = [each for op, _ in outermost(step.ops, -1) for each in op.args if each.floats]
        inner = (it for each in ops.operands(*roots) if each.floats for it in each.args)
        uses = Counter([*roots, *inner])
        for target, path in _targets(step.ops, step.path) if step.may_defer else ():
            rest, found = list[Term](), dict[Op, Op | None]()
            for term, factor in self._terms(target.args[0], None, uses):
                # The run-time adds a deferred sum once, whenever it has been launched.
                is_once = term.is_host("total") and uses[term] < 2
                if is_once and self._paths[term.args[0]][: len(path)] == path:
                    found[term.args[0]] = factor
                elif term.number != 0 or factor:
                    rest.append((term, factor))
            self._factors |= found
            self._rest |= {target: rest} if found else {}
        return super().step(step)

    def changes(self, op: Op) -> bool:
        return op in self._factors

    def _deferred(self, sweep: Op, factor: Op | None) -> Op:
        builder = self.builder
        own = factor and values.on_host(builder, factor).op
        for each in ops.inputs([Op("evaluate", (own,))]) if own else ():
            builder.pure(Op("send", (each,)))

        def row(index: Index) -> Sequence[Op]:
            [term] = self.row(sweep, index)
            return [
                arithmetic.apply(builder, "Times__", Value(own), Value(term)).op if own else term
            ]

        made = self.rows(sweep, self.all(sweep.args), row)
        builder.emit(Op("defer", (made,)))
        return made

    def op(self, op: Op) -> Op | None:
        if op in self._factors:
            return self._deferred(op, self._factors[op])
        if op not in self._rest:
            return self.copy(op)
        for term, factor in self._rest[op]:
            self.builder.emit(Op("target", (self.value(self._times(factor, term)),)))
        return None


def defer(program: Program) -> Program:
    return _Defer(program).run()
