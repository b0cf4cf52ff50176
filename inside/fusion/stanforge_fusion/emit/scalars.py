"""Primitives, in the C that OpenCL and C++ share."""

import math
from collections.abc import Iterator, Sequence

from ..ir.ops import Op

_INFIX = {it: it for it in ("+", "-", "*", "/", "|", "<", "<=", ">", ">=", "==", "!=")}
_INFIX |= {"and": "&&", "or": "||"}
_FORMS = {
    "negate": "-{0}",
    "not": "!{0}",
    "select": "{0} ? {1} : {2}",
    "within": "{0} >= 1 && {0} <= {1}",
    "real": "(double){0}",
    "truncated": "(int){0}",
    "offset": "{0} - 1",
    "strided": "{0} + {1} * {2}",
}


def constant(op: Op) -> str:
    if op.type == "int":
        text = "INT_MIN" if op.attr == -(2**31) else str(op.attr)
    elif math.isfinite(op.attr):
        text = repr(op.attr)
    else:
        text = repr(op.attr).replace("nan", "(double)NAN").replace("inf", "(double)INFINITY")
    return f"({text})" if text.startswith("-") else text


def expression(op: Op, args: Sequence[str]) -> str:
    """Of a linear form, or the call of a primitive."""
    if op.kind == "linear":
        factors = zip(op.attr, ["", *args], strict=True)
        first, *terms = (f"{n} * {it}" if it else str(n) for n, it in factors)
        text = " + ".join([*terms, first] if op.attr[0] else terms).replace("+ -", "- ")
        return f" {text}".replace(" 1 * ", " ").strip()
    if (name := op.attr.name) in _INFIX:
        return f" {_INFIX[name]} ".join(args)
    return _FORMS[name].format(*args) if name in _FORMS else f"{name}({', '.join(args)})"


def braced(head: str, body: Sequence[str], otherwise: Sequence[str] = ()) -> Iterator[str]:
    yield f"{head} {{".lstrip()
    yield from (f"  {line}" for line in body)
    yield from braced("} else", otherwise) if otherwise else ["}"]
