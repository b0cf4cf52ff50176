"""The tree as Stan's own text."""

from collections.abc import Iterator, Sequence

from ..front.names import as_written
from ..front.tree import INT, REAL, Expr, Stmt, normalised

_INFIX = {"Plus__": "+", "Minus__": "-", "Times__": "*", "Divide__": "/", "IntDivide__": "%/%"}
_INFIX |= {"Modulo__": "%", "LDivide__": "\\", "EltTimes__": ".*", "EltDivide__": "./"}
_INFIX |= {"Pow__": "^", "EltPow__": ".^", "Equals__": "==", "NEquals__": "!=", "Less__": "<"}
_INFIX |= {"Leq__": "<=", "Greater__": ">", "Geq__": ">=", "and": "&&", "or": "||"}
_FORMS = {"PMinus__": "(-{})", "PPlus__": "{}", "PNot__": "(!{})", "Transpose__": "({}')"}
_FORMS |= {"FnMakeArray": "{{{}}}", "FnMakeRowVec": "[{}]", "FnLength": "size({})"}
_FORMS |= {"FnNegInf": "negative_infinity({})", "promotion": "{}"}
_LONGEST_QUOTE = 120


class UnclearError(Exception):
    """Its text completes "stanforge cannot tell what one observation is, because"."""


def is_density(expr: Expr) -> bool:
    """Or a cdf."""
    return expr.kind in ("builtin", "user") and expr.name.endswith(
        ("_lpdf", "_lupdf", "_lpmf", "_lupmf", "_cdf", "_lcdf", "_lccdf")
    )


def name_of(name: str) -> str:
    """stanc puts a prefix on C++'s keywords, and keeps for itself the names that end in __."""
    return normalised(name.removeprefix("_stan_")) + "v" * name.endswith("__")


def expression(expr: Expr) -> str:
    if expr.kind in ("variable", "literal"):
        return name_of(expr.name)
    args, operator = list(map(expression, expr.args)), expr.name or expr.kind
    if operator == "promotion" and (expr.type, expr.args[0].type) == (REAL, INT):
        return f"{args[0]}.0" if expr.args[0].kind == "literal" else f"(1.0 * {args[0]})"
    if operator == "Divide__" and expr.type == INT:
        operator = "IntDivide__"
    if operator in _INFIX:
        return f"({args[0]} {_INFIX[operator]} {args[1]})"
    if operator in _FORMS:
        return _FORMS[operator].format(", ".join(args))
    match expr.kind:
        case "range":
            return ":".join([*args, "", ""][:2])
        case "indexed":
            return f"{args[0]}[{', '.join(args[1:])}]"
        case "ternary":
            return f"({args[0]} ? {args[1]} : {args[2]})"
        case "builtin" | "user" if is_density(expr) and args[1:]:
            return f"{name_of(expr.name)}({args[0]} | {', '.join(args[1:])})"
        case "builtin" | "user" if not expr.name.endswith(("_lp", "_jacobian", "_rng", "target")):
            return f"{name_of(expr.name)}({', '.join(args)})"
        case "builtin" | "user":
            raise UnclearError(f"the likelihood needs a call of {expr.name}")
    raise UnclearError("the likelihood needs a tuple or a complex number")


def quoted(expr: Expr) -> str:
    text = as_written(expression(expr).replace("__v", "__"))
    return f"`{text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + ' ...'}`"


def declaration(statement: Stmt) -> str:
    kind, sizes = statement.type, list(map(expression, statement.exprs))
    if not kind.is_numeric or len(sizes) != kind.rank:
        raise UnclearError(f"the likelihood needs {as_written(statement.name)}, of such a type")
    arrays, own = (", ".join(each) for each in (sizes[: kind.arrays], sizes[kind.arrays :]))
    of_type = f"array[{arrays}] " * bool(arrays) + kind.base + f"[{own}]" * bool(own)
    return f"{of_type} {name_of(statement.name)}"


def lines(block: Sequence[Stmt], margin: str = "  ") -> Iterator[str]:
    for each in block:
        name, own = name_of(each.name), list(map(expression, each.own_exprs()))
        heads = {"for": "for ({name} in {0} : {1}) ", "while": "while ({0}) ", "if": "if ({0}) "}
        if each.kind == "declare":
            yield (
                margin + declaration(each) + f" = {own[-1] if own else ''}" * bool(each.value) + ";"
            )
        elif each.kind == "assign":
            yield margin + name + f"[{', '.join(own[:-1])}]" * bool(each.exprs) + f" = {own[-1]};"
        elif each.kind in ("break", "continue"):
            yield f"{margin}{each.kind};"
        elif each.kind in (*heads, "block", "profile"):
            yield margin + heads.get(each.kind, "").format(*own, name=name) + "{"
            yield from lines(each.body, f"{margin}  ")
            yield from [f"{margin}}} else {{"] * bool(each.otherwise)
            yield from lines(each.otherwise, f"{margin}  ")
            yield f"{margin}}}"
        else:
            raise UnclearError("the likelihood needs a tuple")
