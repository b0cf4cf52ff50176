"""Copies a program through a builder. A pass overrides `op` for the operations that it changes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from .builder import Builder
from .ops import Index, Op, operands, walk
from .program import Path, Program, Step

_PURE = ("host", "extent", "field", "product", "pass", "result", "measure", "evaluate", "send")


class Rewriter:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.builder = Builder(program.floating)
        self.values: dict[Op, Op] = {}
        """What each operation has become, the last time that it was copied."""
        self.path: Path = ()

    def run(self) -> Program:
        return replace(self.program, steps=tuple(map(self.step, self.program.steps)))

    def changes(self, op: Op) -> bool:
        """Whether the pass may change it. A step with no such operation is kept, if it can be."""
        return True

    def step(self, step: Step) -> Step:
        every, self.path = list(walk(step.ops)), step.path
        used = (each for op in every for each in (*op.args, *op.yields) if not each.is_fixed)
        if not any(map(self.changes, every)) and not any(
            each in self.values for each in operands(*used) if not each.floats
        ):
            return step
        with self.builder.block() as ops:
            self.block(step.ops)
        return replace(step, ops=tuple(ops))

    def block(self, ops: Iterable[Op]) -> None:
        for op in ops:
            if found := self.op(op):
                self.values[op] = found

    def value(self, op: Op) -> Op:
        found = self.values.get(op)
        if not found and op.floats:
            is_same = self.all(op.args) == op.args
            self.values[op] = found = op if is_same else self.copy(op) or op
        return found or op

    def all(self, ops: Iterable[Op]) -> Index:
        return tuple(map(self.value, ops))

    def row(self, op: Op, index: Index) -> Sequence[Op]:
        """Copies the body of a map, a sum or a loop for one index, and gives what it yields."""
        self.values |= zip(op.params, index, strict=True)
        self.block(op.body)
        return self.all(op.yields)

    def op(self, op: Op) -> Op | None:
        return self.copy(op)

    def copy(self, op: Op) -> Op | None:
        builder = self.builder
        if op.kind == "either":
            with builder.block() as body:
                self.block(op.body)
            with builder.block() as otherwise:
                self.block(op.otherwise)
            return builder.emit(replace(op, args=self.all(op.args), body=body, otherwise=otherwise))
        args = self.all(op.args)
        match op.kind:
            case "linear":
                return builder.linear(zip(op.attr[1:], args, strict=True), op.attr[0])
            case "call":
                return builder.call(op.attr, *args)
            case "read" if op.attr is None:
                return builder.read(*args)
            case "check" | "guard" | "require":
                builder.claim(op.kind, *args)
            case "if":
                builder.branch(
                    args[0], *(partial(self.block, it) for it in (op.body, op.otherwise))
                )
            case "side":
                self.path = (*self.path, op.attr)
                with builder.block() as body:
                    self.block(op.body)
                self.path = self.path[:-1]
                if body:
                    builder.emit(Op("side", args, attr=op.attr, body=body))
            case "loop":
                with builder.loop(*args, passes=op.attr) as index:
                    self.row(op, (index,))
            case "map" | "sum" | "sweep":
                return self.rows(op, args, partial(self.row, op))
            case _:
                made = Op(op.kind, args, op.type, op.attr, op.rank, floats=op.floats)
                return builder.pure(made) if op.kind in _PURE else builder.emit(made)
        return None

    def rows(self, op: Op, shape: Index, row: Callable[[Index], Sequence[Op]]) -> Op:
        made = self.builder.rows(op.kind, shape, row, op.attr)
        if op.otherwise:
            self.values |= zip(op.params, made.params, strict=True)
            with self.builder.block(made.params, is_row=True) as made.otherwise:
                self.block(op.otherwise)
        return made
