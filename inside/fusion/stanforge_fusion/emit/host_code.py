"""Writes what a step does on the host as C++. If that throws, Stan's own code is run instead."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..front import tree
from ..ir import ops
from ..ir.ops import Op
from ..ir.program import Program, outermost, switch_of
from ..library.values import head_of
from ..lower import fission
from . import host_expressions, scalars
from .host_expressions import Code, cpp_type, scalar_type, step_name

_UNNAMED = ("variable", "range", "switch", "reached", "jacobian")


@dataclass
class _Block:
    lines: list[str]
    named: dict[Op, str]


class HostCode:
    """A value that is used twice has a name. One that the data decide is a member function of the
    model, which computes it once."""

    def __init__(self, program: Program, namespace: str) -> None:
        self._namespace = namespace
        self.sweeps = {op: number for number, (_, _, op) in enumerate(program.sweeps)}
        self.inputs: dict[Op, int] = {}
        self._members: dict[Op, str] = {}
        self.members: list[str] = []
        self._names = 0
        self._unmeasured = dict(program.measured)
        self.sizes: dict[str, int] = {}
        """The number of each name in the counts."""
        every = (op for step in program.steps for op, _ in outermost(step.ops, step.region))
        roots = [each for op in every for each in op.args]
        self._uses = Counter(
            roots + [it for op in ops.operands(*roots) if op.floats for it in op.args]
        )

    def input(self, op: Op) -> int:
        return self.inputs.setdefault(op, len(self.inputs))

    def _member(self, op: Op) -> str:
        if op not in self._members:
            head, value = head_of(op), self._written(op, None)
            kind, number = cpp_type(head.type, scalar_type(head)), len(self._members)
            self._members[op] = f"fused_data{number}__()"
            made = f"[&](std::ostream* pstream__) -> {kind} {{ return {value}; }}"
            body = [f"return fused__.once<{kind}>({number}, {made});"]
            self.members += scalars.braced(f"const {kind}& {self._members[op]} const", body)
        return self._members[op]

    def _loop(self, op: Op, args: Sequence[Code]) -> str:
        own, lines = op.attr, []
        changed = {own.expr.name, *tree.assigned_in([own.statement])}
        for name, arg in zip(own.names, args, strict=True):
            kind = cpp_type(arg.head.type, "int") if name in changed else "const auto&"
            lines.append(f"{kind} {step_name(name)} = {arg.text};")
        lines += host_expressions.statements([own.statement], self._namespace, step_name)
        return f"[&] {{ {' '.join(lines)} return {step_name(own.expr.name)}; }}()"

    def _written(self, op: Op, block: _Block | None, is_lazy: bool = False) -> str:
        if op.kind == "constant":
            return scalars.constant(op)
        if op.is_host("total"):
            return f"fused__.sum<{scalar_type(op.attr.expr)}>({self.sweeps[op.args[0]]})"
        if op.is_host("switch"):
            return f"int(fused__.is_on({op.attr.expr.name}))"
        if op.is_host("reached", "jacobian"):
            return "1" if op.is_host("reached") else "double(with_jacobian__)"
        chooses = op.is_host("ternary", "and", "or")
        args = [
            self.code(it, block, is_lazy or (chooses and at > 0)) for at, it in enumerate(op.args)
        ]
        if op.kind == "extent":
            return f"stanforge::extent({args[0].text}, {op.attr})"
        if op.kind != "host":
            text = scalars.expression(op, [each.text for each in args])
            return (
                f"std::{text}" if op.calls("max", "min") else f"{scalar_type(head_of(op))}({text})"
            )
        if op.is_host("loop"):
            return self._loop(op, args)
        return host_expressions.written(op.attr.expr, args, self._namespace)

    def code(self, op: Op, block: _Block | None = None, is_lazy: bool = False) -> Code:
        """What Stan may skip is lazy, and must not be computed early to be given a name."""
        is_compound = op.kind == "host" and not op.is_host(*_UNNAMED)
        is_costly = (
            op.rank
            or op.is_host("user", "loop")
            or (not op.is_host("indexed") and any(each.rank for each in op.args))
        )
        if is_compound and op.is_fixed and (is_costly or self._uses[op] > 1):
            return Code(self._member(op), head_of(op))
        if block and is_compound and self._uses[op] > 1 and not is_lazy:
            self._name(op, block)
        text = block.named[op] if block and op in block.named else self._written(op, block, is_lazy)
        return Code(text, head_of(op))

    def _name(self, op: Op, block: _Block) -> None:
        if op not in block.named:
            value, self._names = self._written(op, block), self._names + 1
            block.named[op] = f"fused{self._names}__"
            whole = f"stan::math::eval({value})" if op.rank else value
            block.lines.append(f"[[maybe_unused]] const auto {block.named[op]} = {whole};")

    def _send(self, op: Op, block: _Block) -> str:
        number, value = self.input(op), self.code(op, block).text
        if not op.is_fixed:
            return f"fused__.take({number}, {value});"
        return f"if (fused__.lacks({number})) fused__.fix({number}, {value});"

    def _statements(self, op: Op, block: _Block) -> Iterator[str]:
        match op.kind:
            case "if":
                sides = (self.actions(each, block.named) for each in (op.body, op.otherwise))
                yield from scalars.braced(f"if (fused__.is_on({switch_of(op)}))", *sides)
            case "side":
                test = self.code(op.args[0], block).text
                yield from scalars.braced(f"if ({test})", self.actions(op.body, block.named))
            case "decline" | "defer":
                pass
            case "parameter":
                yield f"fused__.read({self.input(op.args[0])}, in__, with_jacobian__, lp_accum__);"
            case "stage":
                weights, array = map(self.input, op.args[:2])
                yield f"fused__.stage({weights}, {array}, {self._listed(op.args[2:])});"
            case "sweep":
                yield f"fused__.launch({self.sweeps[op]});"
            case "fetch":
                sweep, name = op.args[0], op.attr.name
                if fission.is_temporary(name):
                    yield f"{host_expressions.plain_type(op.attr.type)} {name};"
                yield f"fused__.fetch({self.sweeps[sweep]}, {name}, {self._listed(sweep.args)});"
            case "draw":
                yield from host_expressions.statements([op.attr], self._namespace, str)
            case "send":
                yield from (
                    () if op.args[0].is_host("parameter") else [self._send(op.args[0], block)]
                )
            case "require":
                yield f"fused__.require({self.code(op.args[0], block).text});"
            case "target":
                yield f"lp_accum__.add({self.code(op.args[0], block).text});"
            case "assign":
                yield host_expressions.assignment(
                    op.attr, *(self.code(it, block) for it in op.args)
                )
            case _ if not (op.args[0].is_fixed or op.args[0].is_host(*_UNNAMED)):
                self._name(op.args[0], block)

    def actions(self, given: Sequence[Op], named: dict[Op, str] | None = None) -> list[str]:
        block = _Block([], dict(named or {}))
        for op in given:
            lines = list(self._statements(op, block))
            block.lines += lines
        return block.lines

    def size(self, name: str) -> int:
        return self.sizes.setdefault(name, len(self.sizes))

    def _listed(self, sizes: Sequence[Op]) -> str:
        return f"{{{', '.join(self.code(each).text for each in sizes)}}}"

    def _told(self, op: Op, region: int) -> Iterator[str]:
        for each in (it for it in ops.operands(*op.args) if it in self._unmeasured):
            number, lengths = self.size(self._unmeasured.pop(each)), self.code(each).text
            yield f"fused__.set_size({number}, stanforge::greatest_of({lengths}));"
        if op.kind == "sweep":
            yield f"fused__.set_rows({self.sweeps[op]}, {self._listed(op.args)});"
        if op.kind == "parameter":
            where = f"{region}, {self.input(op.args[0])}, params_r__.size() - in__.available()"
            yield f'fused__.set_parameter({where}, "{op.attr}", {self._listed(op.args[1:])});'

    def telling(self, given: Sequence[Op], region: int) -> Iterator[str]:
        """What a step tells the placement, when it is first reached."""
        for op in given:
            lines = list(self._told(op, region))
            if (inner := switch_of(op)) is not None:
                yield from (*self.telling(op.body, inner), *self.telling(op.otherwise, region))
            elif op.kind == "decline":
                yield f"fused__.leave({region}, {json.dumps(str(op.attr))});"
            elif op.kind == "side" and (inside := list(self.telling(op.body, region))):
                lines += scalars.braced(f"if ({self.code(op.args[0]).text})", inside)
            if lines:
                yield from scalars.braced("try", lines)
                yield f"catch (const std::exception&) {{ fused__.leave({region}); }}"
