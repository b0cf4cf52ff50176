"""Reading `stanc --debug-transformed-mir`: the program after stanc has chosen what to offload."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from provision.diagnose.explain.expressions import Expr

_TOKEN = re.compile(r'[()]|"(?:[^"\\]|\\.)*"|[^\s()]+', re.DOTALL)
_TYPES = {
    "UInt": "int",
    "UReal": "real",
    "UVector": "vector",
    "URowVector": "row_vector",
    "UMatrix": "matrix",
}


@dataclass(frozen=True)
class Loop:
    variable: str = ""
    """Empty for a while loop."""
    bounds: tuple[Expr, ...] = ()
    assigned: set[str] = field(default_factory=set)
    """The variables that take a whole new value on each pass."""


@dataclass(frozen=True)
class Step:
    """One expression of a statement, and what surrounds it."""

    kind: Literal["target", "assign", "return", "other"]
    value: Expr
    variable: str = ""
    whole: bool = True
    """False when only some elements of the variable are assigned."""
    loop: Loop | None = None
    conditions: int = 0
    """How many `if`s surround it, counting from the innermost loop."""
    function: str | None = None


@dataclass(frozen=True)
class Program:
    model: list[Step]
    """Transformed parameters and the model block: what every gradient runs."""
    functions: list[Step]


def _tree(text: str) -> Any:
    open_lists: list[list[Any]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            open_lists.append([])
        else:
            finished = open_lists.pop() if token == ")" else token
            open_lists[-1].append(finished)
    return open_lists[0][0]


def _type(node: Any) -> str:
    depth = 0
    while node[0] == "UArray":
        node, depth = node[1], depth + 1
    name = _TYPES.get(node, "other") if isinstance(node, str) else "other"
    if node[0] == "UFun":
        return "function"
    return f"array[{',' * (depth - 1)}] {name}" if depth else name


def _is_expression(node: Any) -> bool:
    return len(node) == 2 and node[0][:1] == ["pattern"] and node[1][:1] == ["meta"]


def _inner(node: Any) -> tuple[Expr, ...]:
    if isinstance(node, str):
        return ()
    if _is_expression(node):
        return (_expression(node),)
    return tuple(found for part in node for found in _inner(part))


def _index(node: Any) -> Expr:
    inner, nothing = _inner(node), Expr("literal")
    if node == "All":
        return Expr("range", args=(nothing, nothing))
    if node[0] in ("Single", "MultiIndex"):
        return inner[0]
    return Expr("range", args=(*inner, nothing)[:2])


def _call(kind: Any, args: Any) -> Expr:
    if kind[0] == "StanLib":
        return Expr("builtin", kind[1], _inner(args))
    if kind[0] == "UserDefined":
        return Expr("user", kind[1], _inner(args))
    return Expr("other", args=_inner(args))


def _expression(node: Any) -> Expr:
    pattern, meta = node[0][1], dict(node[1][1])
    match pattern:
        case ["Promotion", inner, *_]:
            return _expression(inner)
        case ["Var", name]:
            expr = Expr("variable", name)
        case ["Lit", _, text]:
            expr = Expr("literal", text)
        case ["FunApp", kind, args]:
            expr = _call(kind, args)
        case ["Indexed", whole, indices]:
            expr = Expr("indexed", args=(_expression(whole), *map(_index, indices)))
        case _:
            expr = Expr("other", args=_inner(pattern))
    return replace(expr, type=_type(meta["type_"]), data=meta["adlevel"] == "DataOnly")


def _assignment(place: Step, name: str, value: Expr, whole: bool) -> Step:
    if place.loop and whole:
        place.loop.assigned.add(name)
    return replace(place, kind="assign", value=value, variable=name, whole=whole)


def _steps(statements: Any, place: Step) -> Iterator[Step]:
    """In the order in which they appear in the C++. `place` carries the surroundings."""
    for statement in statements:
        match statement[0][1]:
            case ["Block" | "SList", body] | ["Profile", _, body]:
                yield from _steps(body, place)
            case ["For", ["loopvar", name], ["lower", lower], ["upper", upper], ["body", body]]:
                loop = Loop(name, (_expression(lower), _expression(upper)))
                yield from (replace(place, value=bound) for bound in loop.bounds)
                yield from _steps([body], replace(place, loop=loop, conditions=0))
                if place.loop:
                    place.loop.assigned.update(loop.assigned)
            case ["While", test, body]:
                yield replace(place, value=_expression(test))
                yield from _steps([body], replace(place, loop=Loop(), conditions=0))
            case ["IfElse", test, body, otherwise]:
                yield replace(place, value=_expression(test))
                within = replace(place, conditions=place.conditions + 1)
                yield from _steps([body, *otherwise], within)
            case ["TargetPE", value]:
                yield replace(place, kind="target", value=_expression(value))
            case ["Return", [value]]:
                yield replace(place, kind="return", value=_expression(value))
            case ["Assignment", [["LVariable", name], indices], _, value]:
                yield _assignment(place, name, _expression(value), whole=not indices)
            case ["Decl", _, ["decl_id", name], _, ["initialize", ["Assign", value]]]:
                yield _assignment(place, name, _expression(value), whole=True)
            case ["NRFunApp", kind, args]:
                yield replace(place, value=_call(kind, args))
            case other:
                yield from (replace(place, value=value) for value in _inner(other))


def parse(text: str) -> Program:
    sections = dict(_tree(text))
    nowhere = Step("other", Expr("other"))
    functions = [
        step
        for definition in map(dict, sections["functions_block"])
        for step in _steps(definition["fdbody"], replace(nowhere, function=definition["fdname"]))
    ]
    return Program(list(_steps(sections["reverse_mode_log_prob"], nowhere)), functions)
