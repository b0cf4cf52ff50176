"""Reading `stanc --debug-transformed-mir`: the program after stanc has chosen what to offload."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from provision.explain.expressions import Expr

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
    bounds: tuple[Expr, ...] = ()
    """Empty for a while loop."""


@dataclass(frozen=True)
class Step:
    """One expression of a statement, and what surrounds it."""

    kind: Literal["target", "assign", "return", "other"]
    value: Expr
    variable: str = ""
    whole: bool = True
    """False when only some elements of the variable are assigned."""
    is_parameter: bool = False
    """Whether the value is read from the sampler."""
    loops: tuple[Loop, ...] = ()
    """Outermost first."""
    conditional: bool = False
    function: str | None = None


@dataclass(frozen=True)
class Program:
    model: list[Step]
    """Transformed parameters and the model block: what every gradient runs."""
    functions: list[Step]
    data: frozenset[str]
    """The variables of data and transformed data."""
    sizes: Mapping[str, tuple[Expr, ...]]
    """As declared, outermost first, for each container outside the functions block."""

    def used_functions(self) -> set[str]:
        """brms writes functions that only generated quantities call, or that nothing does."""
        used: set[str] = set()
        steps = self.model
        while steps:
            names = {
                re.sub(r"_lup([dm]f)$", r"_lp\1", part.name)
                for step in steps
                for part in step.value.walk()
                if part.kind == "user" or part.type == "function"
            }
            steps = [step for step in self.functions if step.function in names - used]
            used |= names
        return used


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
        return Expr("builtin", kind[1], _inner(args), drops_constants=kind[2][1:] == ["true"])
    if kind[0] == "UserDefined":
        return Expr("user", kind[1], _inner(args))
    internal = kind[1] if isinstance(kind[1], str) else kind[1][0]
    if internal == "FnLength":  # the end of a `for (x in y)` loop
        return Expr("builtin", "size", _inner(args))
    return Expr("other", internal, _inner(args))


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
    assigned = replace(place, kind="assign", value=value, variable=name, whole=whole)
    return replace(assigned, is_parameter=value.name == "FnReadParam")


def _steps(statements: Any, place: Step) -> Iterator[Step]:
    """In the order in which they appear in the C++. `place` carries the surroundings."""
    for statement in statements:
        match statement[0][1]:
            case ["Block" | "SList", body] | ["Profile", _, body]:
                yield from _steps(body, place)
            case ["For", _, ["lower", lower], ["upper", upper], ["body", body]]:
                loop = Loop((_expression(lower), _expression(upper)))
                yield from (replace(place, value=bound) for bound in loop.bounds)
                yield from _steps([body], replace(place, loops=(*place.loops, loop)))
            case ["While", test, body]:
                within = replace(place, loops=(*place.loops, Loop()))
                yield replace(within, value=_expression(test))
                yield from _steps([body], within)
            case ["IfElse", test, body, otherwise]:
                yield replace(place, value=_expression(test))
                within = replace(place, conditional=True)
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


def _sizes(node: Any) -> tuple[Expr, ...]:
    if node[0] == "SArray":
        return (_expression(node[2]), *_sizes(node[1]))
    return _inner(node)


def _declarations(node: Any, nested: bool) -> Iterator[tuple[str, tuple[Expr, ...]]]:
    """Expressions, whose `meta` is a list, declare nothing and may be deep."""
    match node:
        case [["pattern", ["Decl", _, ["decl_id", name], ["decl_type", [_, kind]], _]], _]:
            yield name, _sizes(kind)
        case [["pattern", _], ["meta", meta]] if not nested or isinstance(meta, list):
            pass
        case list():
            for part in node:
                yield from _declarations(part, nested)


def parse(text: str) -> Program:
    sections = dict(_tree(text))
    nowhere = Step("other", Expr("other"))
    functions = [
        step
        for definition in map(dict, sections["functions_block"])
        for step in _steps(definition["fdbody"], replace(nowhere, function=definition["fdname"]))
    ]
    model = sections["reverse_mode_log_prob"]
    data = dict(_declarations(sections["prepare_data"], nested=False))
    declared = data | dict(_declarations(model, nested=True))
    sizes = {name: own for name, own in declared.items() if own}
    return Program(list(_steps(model, nowhere)), functions, frozenset(data), sizes)
