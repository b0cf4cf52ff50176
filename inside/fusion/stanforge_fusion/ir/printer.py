"""A program as text, for a person to read and to compare."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass

from ..front.tree import Stmt, assigned_in
from . import dense
from .declines import Decline
from .ops import Op, Read
from .program import Branch, Program, Step


class _Printer:
    def __init__(self) -> None:
        self._names: dict[Op, str] = {}
        self._lines: list[str] = []

    def name(self, op: Op) -> str:
        """A host's value is written out where it is first used."""
        if op.kind == "constant":
            return str(op.attr)
        if op.is_host("variable"):
            return f"{op.attr.expr.name}" + f"'{op.attr.version}" * bool(op.attr.version > 1)
        if op not in self._names:
            text = self._text(op) if op.floats else ""
            self._names[op] = f"{'$' if op.floats else '%'}{len(self._names)}"
            self._lines += [f"  {self._names[op]} = {text}"] * op.floats
        return self._names[op]

    def _attr(self, value: object) -> str:
        if isinstance(value, Op):
            return self.name(value)
        if isinstance(value, Stmt):
            return value.name or " ".join(assigned_in([value]))
        if isinstance(value, Read):
            return str(value.number)
        if isinstance(value, Branch | Decline):
            return str(value) * isinstance(value, Decline)
        if isinstance(value, tuple):
            return " ".join(map(self._attr, value))
        if is_dataclass(value):
            given = (
                it.name
                for it in fields(value)
                if getattr(value, it.name) not in (it.default, (), False)
            )
            return " ".join(f"{name}={self._attr(getattr(value, name))}" for name in given)
        return "" if value is None or value is False else str(value)

    def _text(self, op: Op) -> str:
        args = list(map(self.name, op.args))
        if op.kind == "linear":
            terms = [f"{factor:+} {it}" for factor, it in zip(op.attr[1:], args, strict=True)]
            return " ".join(terms + [f"{op.attr[0]:+}"] * bool(op.attr[0]))
        if op.kind == "host":
            head = f"host {op.attr.expr.name or op.attr.expr.kind}"
        else:
            attr = op.attr.name if op.kind == "call" else self._attr(op.attr)
            head = attr if op.kind == "call" else f"{op.kind}[{attr}]" if attr else op.kind
        return f"{head}({', '.join(args)})"

    def block(self, ops: Iterable[Op], margin: str) -> Iterator[str]:
        for op in ops:
            first = list(self.block(op.body, f"{margin}  ")) if op.kind == "either" else None
            text = self._text(op) + "".join(f" {self.name(each)}" for each in op.params)
            own = (
                f"{self.name(op)}: {op.type}{f'[{op.rank}]' * bool(op.rank)} = " if op.type else ""
            )
            if op.kind == "map" and not op.type:
                own = f"{self.name(op)} = "
            yield from first or ()
            yield margin + own + text
            yield from self.block(op.body, f"{margin}  ") if first is None else ()
            if op.yields:
                yield f"{margin}  yield {', '.join(map(self.name, op.yields))}"
            if op.otherwise:
                yield margin + ("survey" if op.kind == "sweep" else "else")
                yield from self.block(op.otherwise, f"{margin}  ")

    def step(self, number: int, step: Step) -> list[str]:
        what = f"step {number}, {step.statement.kind} {step.statement.name}".rstrip()
        if step.decline:
            return [f"{what}: Stan's, because {step.decline}"]
        self._lines = []
        lines = list(self.block(step.ops, "  "))
        region = f": region {step.region}" * (step.region >= 0)
        partly = f"; partly Stan's, because {step.partly}" * bool(step.partly)
        return [what + region + partly, *self._lines, *lines]


def printed(program: Program) -> str:
    printer = _Printer()
    lines = [line for each in enumerate(program.steps) for line in printer.step(*each)]
    lines += [f"if region {a} is Stan's, so is region {b}" for a, b in sorted(program.needs)]
    lines += dense.lines(program.dense)
    for each in program.counts:
        where = f" with {each.on} on" * (each.on >= 0) + f" and {each.off} off" * (each.off >= 0)
        lines.append(f"count {each.kind} {each.owner}{where}: {each.amount}")
    return "".join(f"{line}\n" for line in lines)
