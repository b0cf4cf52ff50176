"""Gives each dense statement its alternative in stanc's C++, in the model and in its functions."""

import json
from collections.abc import Iterable, Iterator, Mapping

from ..front import cpp, tree
from ..front.names import as_written
from ..front.tree import Expr, Stmt
from ..ir.dense import name_of
from ..ir.program import Program
from ..lower import host
from . import host_expressions, scalars
from .for_opencl import namespace_of
from .host_expressions import Code

Edit = tuple[int, int, str]
Spans = Mapping[Stmt, cpp.Span]
_OURS = "stanforge::dense::"
_AFTER = "#include <stanforge/fused/fusion.hpp>\n"


def _twin(name: str) -> str:
    return f"{name}_dense__"


class _Copy:
    """The functions, or one copy of the log density."""

    def __init__(self, program: Program, code: str, spans: Spans) -> None:
        self._dense, self._model, self._code = program.dense, program.model, code
        self._spans, self._namespace = spans, namespace_of(code)
        # stanc's inliner numbers its variables differently in each copy.
        self._names = {
            statement.name: cpp.declared(code[span.start : span.end])[1]
            for statement, span in spans.items()
            if statement.kind == "declare"
        } | {
            statement.name: code[span.start : span.end].split(maxsplit=3)[2]
            for statement, span in spans.items()
            if statement.kind == "for"
        }

    def _name(self, name: str) -> str:
        return self._names.get(name, as_written(name))

    def _expr(self, expr: Expr) -> Code:
        if expr.kind == "literal":
            return Code(scalars.constant(host.literal(expr)), expr)
        if expr.kind == "variable":
            name, is_ours = self._name(expr.name), expr.name in self._dense.variables
            return Code(f"{_twin(name)}.value()" if is_ours else name, expr)
        args = [self._expr(each) for each in host.arguments(expr)]
        if not name_of(expr):
            return Code(host_expressions.written(expr, args, self._namespace), expr)
        name, *rule = name_of(expr).split()
        if name == "lambda":
            counters = ", ".join(f"int {each.text}" for each in args[:-1])
            return Code(f"[&]({counters}) {{ return {args[-1].text}; }}", expr)
        given = ("<propto__>" if expr.propto else "<false>") * name.endswith("_lpdf")
        given += "<local_scalar_t__>" * (name == "handed_back")
        listed = ", ".join([*map(json.dumps, rule), *(each.text for each in args)])
        return Code(f"{_OURS}{name}{given}({listed})", expr)

    def _of_twin(self, statement: Stmt) -> Iterator[str]:
        twin, value = _twin(self._name(statement.name)), statement.value
        if statement.exprs:
            yield f"{twin}.declare({', '.join(self._expr(it).text for it in statement.exprs)});"
        if value and not value.type.rank:
            yield f"{twin}.{name_of(value)}({', '.join(self._expr(it).text for it in value.args)});"
        elif value:
            yield f"{twin}.assign({self._expr(value).text});"

    def _alternative(self, statement: Stmt) -> Iterator[str]:
        if statement.name in self._dense.variables:
            yield from self._of_twin(statement)
            return
        name, value = self._name(statement.name), self._expr(statement.given)
        if statement.kind == "target":
            yield f"lp_accum__.add({value.text});"
        elif statement.kind == "return":
            yield f"return stan::math::eval({value.text});"
        else:
            indices = [self._expr(it) for it in statement.exprs if statement.kind == "assign"]
            whole = Code(f"{_OURS}like<decltype({name})>({value.text})", value.head)
            yield host_expressions.assignment(name, whole, *indices)

    def _turn(self, statement: Stmt, region: int) -> Iterator[str]:
        yield f"const auto turn__ = fused__.take_turn({region});"
        for name in sorted(tree.read_in([statement]) & self._model.data.keys()):
            if self._model.data[name].type.base == "matrix":
                yield f"turn__.keep({name});"

    def _lines(self, statement: Stmt, stans: str, region: int | None) -> Iterator[str]:
        other = self._dense.alternatives[statement]
        if statement.kind == "declare":
            head, name, value = cpp.declared(stans)
            yield f"{head};"
            if statement.name in self._dense.variables:
                yield f"{_OURS}Variable {_twin(name)}({name});"
            stans = f"{name} = decltype({name})({value});" if value else ""
        own = [stans] if other is statement else list(self._alternative(other))
        if region is None:
            test = f"{_OURS}Turn::current"
        else:
            test, own = f"fused__.is_on({region})", [*self._turn(statement, region), *own]
        yield from scalars.braced(f"if ({test})", own, [stans] * bool(stans))

    def edits(self, block: Iterable[Stmt], region: int | None = None) -> Iterator[Edit]:
        for each in tree.statements(block):
            if each in self._dense.alternatives and (span := self._spans.get(each)):
                margin = "\n" + " " * (span.start - self._code.rindex("\n", 0, span.start) - 1)
                lines = self._lines(each, self._code[span.start : span.end], region)
                yield span.start, span.end, margin.join(lines)


def of_step(program: Program, code: str, spans: Spans, statement: Stmt, region: int) -> str:
    """An outermost statement's new text."""
    pieces, done = [], spans[statement].start
    for start, end, text in _Copy(program, code, spans).edits([statement], region):
        pieces += [code[done:start], text]
        done = end
    return "".join(pieces) + code[done : spans[statement].end]


def elsewhere(program: Program, code: str) -> Iterator[Edit]:
    """The edits outside the log density."""
    if program.dense.groups:
        at = code.index(_AFTER) + len(_AFTER)
        yield at, at, "#include <stanforge/dense/functions.hpp>\n"
        bodies = (it for each in program.model.functions for it in each.body or ())
        yield from _Copy(program, code, cpp.in_functions(program.model, code)).edits(bodies)
