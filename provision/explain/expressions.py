"""Expressions and types as the user wrote them."""

from dataclasses import replace

from stanforge_fusion.tree import Expr

# stanc's name for each operator, its spelling, and how tightly it binds.
OPERATORS = {
    "Plus__": ("+", 1),
    "Minus__": ("-", 1),
    "Times__": ("*", 2),
    "Divide__": ("/", 2),
    "EltTimes__": (".*", 2),
    "EltDivide__": ("./", 2),
    "Pow__": ("^", 4),
    "EltPow__": (".^", 4),
}
DEVICE_COPY = "_opencl__"

_NEGATION = 3


def as_written(expr: Expr) -> Expr:
    """Without what stanc added for the device."""
    if expr.calls("to_matrix_cl"):
        return as_written(expr.args[0])
    args = tuple(map(as_written, expr.args))
    return replace(expr, name=expr.name.removesuffix(DEVICE_COPY), args=args)


def spell_type(expr: Expr) -> str:
    kind = expr.type
    array = f"array[{',' * (kind.arrays - 1)}] " if kind.arrays else ""
    return f"{'parameter' if expr.autodiff else 'data'} {array}{kind.base}"


def spell(expr: Expr, within: int = 0) -> str:
    """As Stan code. What this cannot spell comes out as "..."."""
    if expr.kind in ("variable", "literal"):
        return expr.name.removeprefix("_stan_")  # stanc's prefix for C++'s keywords
    if expr.kind == "range":
        return ":".join([*map(spell, expr.args), "", ""][:2])
    if expr.kind == "indexed":
        return f"{spell(expr.args[0], 9)}[{', '.join(map(spell, expr.args[1:]))}]"
    if expr.calls("FnLength"):  # the end of a `for (x in y)` loop
        return f"size({spell(expr.args[0])})"
    if expr.calls("Transpose__"):
        return f"{spell(expr.args[0], 9)}'"
    if expr.calls("PMinus__"):
        text, strength = f"-{spell(expr.args[0], 9)}", _NEGATION
    elif expr.calls(*OPERATORS):
        sign, strength = OPERATORS[expr.name]
        left = spell(expr.args[0], strength + sign.endswith("^"))
        text = f"{left} {sign} {spell(expr.args[1], strength + 1)}"
    elif expr.kind not in ("builtin", "user") or expr.name.endswith("__"):
        return "..."
    else:
        return f"{expr.name}({', '.join(map(spell, expr.args))})"
    return f"({text})" if strength < within else text
