"""Stan expressions, as far as explaining them needs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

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
_NEGATION = 3
_DEVICE_COPY = "_opencl__"


@dataclass(frozen=True)
class Expr:
    kind: Literal["variable", "literal", "builtin", "user", "indexed", "range", "other"]
    name: str = ""
    args: tuple["Expr", ...] = ()
    type: str = ""
    """As Stan writes it, with no sizes: real, vector, array[] int, function."""
    data: bool = True
    """Whether it is free of parameters."""
    drops_constants: bool = False
    """A density called by `~`, or by its unnormalised name."""

    @property
    def scalar(self) -> bool:
        return self.type in ("int", "real")

    @property
    def is_copy(self) -> bool:
        """stanc copies this argument to the device on every evaluation."""
        return self.calls("to_matrix_cl")

    @property
    def on_device(self) -> bool:
        return self.is_copy or (self.kind == "variable" and self.name.endswith(_DEVICE_COPY))

    def calls(self, *names: str) -> bool:
        return self.kind == "builtin" and self.name in names

    def walk(self) -> Iterator["Expr"]:
        waiting = [self]
        while waiting:
            yield (this := waiting.pop())
            waiting += reversed(this.args)

    def variables(self) -> dict[str, "Expr"]:
        return {each.name: each for each in self.walk() if each.kind == "variable"}

    def as_written(self) -> "Expr":
        """Without what stanc added for the device."""
        if self.is_copy:
            return self.args[0].as_written()
        args = tuple(arg.as_written() for arg in self.args)
        return replace(self, name=self.name.removesuffix(_DEVICE_COPY), args=args)

    def terms(self) -> list["Expr"]:
        """What is added together to make this."""
        if self.calls("Plus__"):
            return [term for arg in self.args for term in arg.terms()]
        if self.calls("Minus__"):
            left, right = self.args
            return [*left.terms(), replace(right, kind="builtin", name="PMinus__", args=(right,))]
        return [self]


def spell(expr: Expr, within: int = 0) -> str:
    """As Stan code. What this cannot spell comes out as "..."."""
    if expr.kind in ("variable", "literal"):
        return expr.name.removeprefix("_stan_")  # stanc's prefix for C++'s keywords
    if expr.kind == "range":
        return ":".join(map(spell, expr.args))
    if expr.kind == "indexed":
        return f"{spell(expr.args[0], 9)}[{', '.join(map(spell, expr.args[1:]))}]"
    if expr.calls("Transpose__"):
        return f"{spell(expr.args[0], 9)}'"
    if expr.calls("PMinus__"):
        text, strength = f"-{spell(expr.args[0], 9)}", _NEGATION
    elif expr.calls(*OPERATORS):
        sign, strength = OPERATORS[expr.name]
        left = spell(expr.args[0], strength + sign.endswith("^"))
        text = f"{left} {sign} {spell(expr.args[1], strength + 1)}"
    elif expr.kind == "other" or expr.name.endswith("__"):
        return "..."
    else:
        return f"{expr.name}({', '.join(map(spell, expr.args))})"
    return f"({text})" if strength < within else text
