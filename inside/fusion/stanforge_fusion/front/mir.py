"""Reads `stanc --debug-optimized-mir`, the program as stanc's C++ back end receives it.

What is not understood becomes a node of the kind `unknown`, which is then declined.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .tree import INT, REAL, Expr, Function, Model, Stmt, Type, statements

_TOKEN = re.compile(r'[()]|"(?:[^"\\]|\\.)*"|[^\s()]+', re.DOTALL)
_BASES = {"Int": "int", "Real": "real", "Vector": "vector", "RowVector": "row_vector"}
_BASES |= {"Matrix": "matrix", "Fun": "function"}
# In the statements that it writes for a truncation, stanc gives some real expressions the type int.
_REAL_VALUED = re.compile(r".*_l(c?cdf|p[dm]f)|log_(diff|sum)_exp|FnNegInf")
_ARITHMETIC = ("PMinus__", "Plus__", "Minus__", "Times__", "min", "max")


def _lists(text: str) -> Any:
    open_lists: list[list[Any]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            open_lists.append([])
        else:
            finished = open_lists.pop() if token == ")" else token
            open_lists[-1].append(finished)
    return open_lists[0][0]


def _type(node: Any) -> Type:
    """With sizes or without."""
    name = node if isinstance(node, str) else node[0]
    if name[1:] == "Array":
        element = _type(node[1])
        return replace(element, arrays=element.arrays + 1)
    return Type(_BASES.get(name[1:], "other"))


def _sizes(node: Any) -> tuple[Expr, ...]:
    return (_expression(node[2]), *_sizes(node[1])) if node[0] == "SArray" else _within(node)


def _within(node: Any) -> tuple[Expr, ...]:
    """The outermost expressions in any node."""
    match node:
        case str():
            return ()
        case [["pattern", _], ["meta", list()]]:
            return (_expression(node),)
    return tuple(found for part in node for found in _within(part))


def _index(node: Any) -> Expr:
    match node:
        case ["Single" | "MultiIndex", index]:
            return _expression(index)
        case "All" | ["Upfrom" | "Between", *_]:
            return Expr("range", args=_within(node), type=Type("int", 1))
    return Expr("unknown", "index", _within(node))


def _call(function: Any, arguments: Any) -> Expr:
    args = _within(arguments)
    match function:
        case ["StanLib", name, suffix, _]:
            return Expr("builtin", name, args, propto=suffix[1:] == ["true"])
        case ["UserDefined", name, suffix]:
            return Expr("user", name, args, propto=suffix[1:] == ["true"])
        case ["CompilerInternal", ["FnCheck", ["trans", constraint], _, ["var", checked]]]:
            name = constraint if isinstance(constraint, str) else constraint[0]
            return Expr("internal", f"FnCheck{name}", (_expression(checked), *args))
        case ["CompilerInternal", ["FnReadParam", ["constrain", constraint], *details]]:
            name = constraint if isinstance(constraint, str) else constraint[0]
            return Expr("internal", f"FnRead{name}", _within([constraint, details]))
        case ["CompilerInternal", [name, *details]]:
            return Expr("internal", name, (*_within(details), *args))
        case ["CompilerInternal", name]:
            return Expr("internal", name, args)
    return Expr("unknown", "call", args)


def _expression(node: Any) -> Expr:
    pattern, meta = node[0][1], dict(node[1][1])
    found, autodiff = _type(meta["type_"]), meta["adlevel"] != "DataOnly"
    match pattern:
        case ["Var", name]:
            expr = Expr("variable", name)
        case ["Lit", "Int" | "Real" as kind, text]:
            expr, found = Expr("literal", text), _type(f"U{kind}")
        case ["Promotion", inner, "UInt", _]:  # of the sides of a ternary, and it changes nothing
            return _expression(inner)
        case ["Promotion", inner, _, level]:
            expr, autodiff = Expr("promotion", args=(_expression(inner),)), level != "DataOnly"
        case ["FunApp", function, arguments]:
            expr = _call(function, arguments)
        case ["Indexed", whole, indices]:
            expr = Expr("indexed", args=(_expression(whole), *map(_index, indices)))
        case ["TernaryIf", *parts]:
            expr = Expr("ternary", args=_within(parts))
        case ["EAnd" | "EOr" as name, *parts]:
            expr = Expr("and" if name == "EAnd" else "or", args=_within(parts))
        case _:
            expr = Expr("unknown", pattern[0], _within(pattern))
    of_reals = expr.calls(*_ARITHMETIC) and any(arg.type.base != "int" for arg in expr.args)
    if found == INT and expr.kind != "variable" and (of_reals or _REAL_VALUED.fullmatch(expr.name)):
        found = REAL
    return replace(expr, type=found, autodiff=autodiff)


def _declaration(level: Any, name: str, declared: Any, initial: Any) -> Stmt:
    kind = _type(declared[1])
    return Stmt(
        "declare",
        name,
        _expression(initial[1]) if initial[0] == "Assign" else None,
        _sizes(declared[1]) if declared[0] == "Sized" and kind.is_numeric else (),
        type=kind,
        autodiff=level != "DataOnly" and kind.base != "int",
    )


def _assignment(place: Any, value: Expr) -> Iterator[Stmt]:
    match place:
        case [["LVariable", name], indices]:
            if indices or (value.kind, value.name) != ("variable", name):  # stanc omits `x = x`
                yield Stmt("assign", name, value, tuple(map(_index, indices)))
        case _:
            name = re.findall(r"'LVariable', '(\w+)'", str(place))[0]
            yield Stmt("unknown", name, value, _within(place))


def _statement(pattern: Any) -> Iterator[Stmt]:
    match pattern:
        case "Skip":
            pass
        case "Break" | "Continue":
            yield Stmt("break" if pattern == "Break" else "continue")
        case ["SList", body]:
            yield from (each for node in body for each in _statement(node[0][1]))
        case ["Block", body]:
            yield Stmt("block", body=_block(body))
        case ["Profile", _, body]:
            yield Stmt("profile", body=_block(body))
        case ["Decl", [_, level], [_, name], [_, declared], [_, initial]]:
            yield _declaration(level, name, declared, initial)
        case ["Assignment", place, _, value]:
            yield from _assignment(place, _expression(value))
        case ["TargetPE" | "JacobianPE" as name, value]:
            yield Stmt("target" if name == "TargetPE" else "jacobian", value=_expression(value))
        case ["NRFunApp", function, arguments]:
            yield Stmt("call", value=_call(function, arguments))
        case ["Return", value]:
            yield Stmt("return", value=_expression(value[0]) if value else None)
        case ["IfElse", test, body, otherwise]:
            yield Stmt(
                "if", value=_expression(test), body=_block([body]), otherwise=_block(otherwise)
            )
        case ["For", [_, name], lower, upper, [_, body]]:
            yield Stmt("for", name, exprs=_within([lower, upper]), body=_block([body]))
        case ["While", test, body]:
            yield Stmt("while", value=_expression(test), body=_block([body]))
        case _:
            yield Stmt("unknown", exprs=_within(pattern))


def _block(nodes: Any) -> tuple[Stmt, ...]:
    """A block whose one statement is a block is that block, as it is in stanc's C++."""
    body = tuple(_statement(["SList", nodes]))
    return body[0].body if [each.kind for each in body] == ["block"] else body


def _function(definition: dict[str, Any]) -> Function:
    parameters = tuple((name, _type(kind)) for _, name, kind in definition["fdargs"])
    body, result = definition["fdbody"], definition["fdrt"]
    gives_integers = result != "Void" and _type(result[1]).base == "int"
    return Function(
        definition["fdname"], parameters, _block(body) if body else None, gives_integers
    )


def parse(text: str) -> Model:
    sections = dict(_lists(text))
    preparing = tuple(_statement(["SList", sections["prepare_data"]]))
    data = {each.name: each for each in preparing if each.kind == "declare"}
    assignments = Counter(
        each.name for each in statements(preparing) if each.kind == "assign" or each.value
    )
    read = {name for name, _, _ in sections["input_vars"]}
    return Model(
        tuple(_function(dict(each)) for each in sections["functions_block"]),
        data,
        frozenset(name for name in data if name in read or assignments[name] <= 1),
        _block(sections["reverse_mode_log_prob"]),
        _block(sections["generate_quantities"]),
        preparing,
    )
