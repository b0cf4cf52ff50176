"""Reverse mode, within a row. The backward pass mirrors the row's branches and loops.

What it needs from inside one is computed again if that is cheap, and else kept, in a cell with a
place for each pass.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from ..ir import formulas, ops
from ..ir.builder import Builder, primitive
from ..ir.ops import NOTHING, Cell, Index, Op
from ..ir.program import Program
from ..ir.rewriter import Rewriter
from .dependence import Facts

_ONE = ops.real(1)


class _Backward:
    def __init__(self, builder: Builder, forward: Sequence[Op]) -> None:
        self._builder, self._facts, self._root = builder, Facts(forward), builder.depth
        self._recalled: dict[Op, Op] = {}
        self._gained: dict[Op, Op] = {}
        """The derivative by an operation, as far as it comes from its own block."""
        self._cells: dict[Op, Op] = {}
        """The rest of it, and the derivatives by a cell."""
        self.tapes: dict[Op, Op] = {}

    def _depth(self, op: Op) -> int:
        return self._root + len(self._facts.around[op])

    @contextmanager
    def _at_home(self, op: Op) -> Iterator[None]:
        with self._builder.outside(self._depth(op)):
            yield

    def _loops(self, op: Op) -> list[Op]:
        return [each for each in self._facts.around[op] if each.kind == "loop"]

    def _pass(self, op: Op) -> Op:
        loops = self._loops(op)
        counters = tuple(self._recalled[each.params[0]] for each in loops)
        return self._builder.emit(Op("pass", counters, "int", tuple(it.attr.count for it in loops)))

    def _can_be_repeated(self, op: Op) -> bool:
        """Reading the data again is cheaper than keeping a copy for each pass of a loop."""
        if not self._facts.around.get(op) or op in self._recalled:
            return True
        is_whole = op.kind in ("linear", "call") and {it.type for it in (op, *op.args)} <= {
            "int",
            "long",
        }
        return (is_whole or op.kind == "read") and all(map(self._can_be_repeated, op.args))

    def value(self, op: Op) -> Op:
        """A value of the forward pass, in the mirror of its block."""
        builder = self._builder
        if op in self._recalled or not self._facts.around.get(op):
            return self._recalled.get(op, op)
        with self._at_home(op):
            if self._can_be_repeated(op):
                mark = None if op.kind == "read" else op.attr
                found = builder.emit(Op(op.kind, tuple(map(self.value, op.args)), op.type, mark))
            else:
                counts = tuple(each.attr.count for each in self._loops(op))
                self.tapes[op] = tape = Op("cell", (), op.type, Cell(None, counts), bool(counts))
                found = builder.read(tape, *[self._pass(op)] * bool(counts))
        self._recalled[op] = found
        return found

    def _cell(self, op: Op) -> Op:
        if op not in self._cells:
            with self._at_home(op):
                size = tuple(map(self.value, op.args)) if op.kind == "cell" else ()
                counts = op.attr.counts if op.kind == "cell" else ()
                made = Op("cell", size, "real", Cell(NOTHING, counts), len(size))
                self._cells[op] = self._builder.emit(made)
        return self._cells[op]

    def gain(self, op: Op, amount: Op, *address: Op) -> None:
        builder = self._builder
        if op not in self._facts.active:
            return
        if op.kind == "cell" or self._depth(op) != builder.depth:
            builder.store(self._cell(op), amount, *address, adds=True)
        else:
            before = self._gained.get(op)
            self._gained[op] = formulas.apply(builder, "+", before, amount) if before else amount

    def _partial(self, call: Op, text: str) -> Op:
        named = dict(zip(call.attr.parameters, call.args, strict=True), v=call)
        found = formulas.evaluate(self._builder, text, lambda name: self.value(named[name]))
        return self._builder.real(found)

    def _pass_on(self, op: Op, adjoint: Op) -> None:
        builder = self._builder
        if op.kind == "load":
            self.gain(op.args[0], adjoint, *map(self.value, op.args[1:]))
        elif op.kind in ("read", "product"):
            array, *rest = (
                (op.args[1], op.args[0], *op.args[2:]) if op.kind == "product" else op.args
            )
            builder.emit(
                Op("give", (array, self._pass(op), adjoint, *map(self.value, rest)), attr=op.attr)
            )
        else:
            for arg, text in zip(op.args, op.attr.partials, strict=False):
                if text and arg in self._facts.active:
                    self.gain(arg, self._times(adjoint, self._partial(op, text)))

    def _times(self, adjoint: Op, slope: Op) -> Op:
        if _ONE in (adjoint, slope):
            return adjoint if slope is _ONE else slope
        if slope.number is not None:
            return formulas.apply(self._builder, "*", adjoint, slope)
        return self._builder.call(primitive("passed_on"), adjoint, slope)

    def _is_active(self, op: Op) -> bool:
        active = self._facts.active
        return any(
            each in active or (each.kind == "store" and each.args[0] in active)
            for each in ops.walk([op])
        )

    def _step(self, op: Op) -> None:
        builder = self._builder
        if op.kind == "if" and self._is_active(op):
            sides = (partial(self.block, each) for each in (op.body, op.otherwise))
            builder.branch(self.value(op.args[0]), *sides)
        elif op.kind == "loop" and self._is_active(op):
            passes = replace(op.attr, is_backward=True)
            with builder.loop(self.value(op.args[0]), passes=passes) as self._recalled[
                op.params[0]
            ]:
                self.block(op.body)
        elif op.kind == "store" and op.args[0] in self._facts.active:
            cell, address = self._cell(op.args[0]), list(map(self.value, op.args[2:]))
            self.gain(op.args[1], builder.read(cell, *address))
            if not op.attr:
                builder.store(cell, NOTHING, *address)
        elif op.kind != "cell" and (op in self._gained or op in self._cells):
            if op in self._cells:
                self.gain(op, builder.read(self._cells[op]))
            self._pass_on(op, self._gained[op])

    def block(self, forward: Sequence[Op]) -> None:
        for op in reversed(forward):
            self._step(op)


class _Differentiate(Rewriter):
    _tapes: dict[Op, Op]

    def _keep(self, block: Sequence[Op], loops: Index) -> list[Op]:
        """The forward pass, a fresh copy, gains a store after each value that is kept."""
        found = []
        for op in block:
            inner = (*loops, op) if op.kind == "loop" else loops
            op.body, op.otherwise = self._keep(op.body, inner), self._keep(op.otherwise, inner)
            found.append(op)
            if tape := self._tapes.get(op):
                counters = tuple(each.params[0] for each in loops)
                which = [Op("pass", counters, "int", tape.attr.counts)] * bool(loops)
                found += [*which, Op("store", (tape, op, *which), attr=False)]
        return found

    def changes(self, op: Op) -> bool:
        return op.kind == "sweep"

    def op(self, op: Op) -> Op | None:
        if op.kind != "sweep":
            return self.copy(op)

        def row(index: Index) -> Sequence[Op]:
            [term] = self.row(op, index)
            forward = list(self.builder.open_block)
            backward = _Backward(self.builder, forward)
            backward.gain(term, _ONE)
            backward.block(forward)
            self._tapes, self._forward = backward.tapes, len(forward)
            return [term]

        made = self.rows(op, self.all(op.args), row)
        forward, backward = made.body[: self._forward], made.body[self._forward :]
        made.body = [*self._tapes.values(), *self._keep(forward, ()), *backward]
        return made


def differentiate(program: Program) -> Program:
    return _Differentiate(program).run()
