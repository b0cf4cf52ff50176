"""Statements whose square matrices may stay on the device, in the native library's dense/."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from ..front import tree
from ..front.tree import Expr, Model, Stmt, Type

MATRIX = Type("matrix")
# The rule that dense/formula.cpp has for each of these.
ELEMENTWISE = {"Plus__": "add", "Minus__": "subtract", "PMinus__": "minus", "EltPow__": "pow"}
ELEMENTWISE |= {"EltTimes__": "multiply", "EltDivide__": "divide"}
ELEMENTWISE |= {it: it for it in ("add", "subtract", "minus", "pow", "square", "sqrt", "inv")}
ELEMENTWISE |= {it: it for it in ("abs", "exp", "log", "sin", "cos")}
_PREFIX = "dense::"


def call(name: str, *args: Expr, gives: Type = MATRIX, propto: bool = False) -> Expr:
    """Of a function in dense/functions.hpp. A rule's name follows the function's, after a space."""
    return Expr("internal", _PREFIX + name, args, gives, any(it.autodiff for it in args), propto)


def name_of(expr: Expr) -> str:
    """It is empty for Stan's own functions."""
    return expr.name.removeprefix(_PREFIX) * expr.name.startswith(_PREFIX)


@dataclass(frozen=True)
class Dense:
    variables: frozenset[str] = frozenset()
    """The matrices that the host then lacks."""
    alternatives: Mapping[Stmt, Stmt] = field(default_factory=dict)
    """Of the model's statements and its functions'. One that only calls such a function is its
    own alternative."""
    groups: tuple[tuple[Stmt, ...], ...] = ()
    """Outermost statements that share variables. Each group becomes a region."""

    @property
    def claimed(self) -> set[Stmt]:
        return {each for group in self.groups for each in group}

    def within(self, model: Model, block: Iterable[Stmt]) -> Iterator[Stmt]:
        """Those of a block that have alternatives, and of the functions that they call."""
        own = [each for each in tree.statements(block) if each in self.alternatives]
        bodies = (it for each in model.called(tree.expressions(own)) for it in each.body or ())
        yield from own
        yield from (each for each in tree.statements(bodies) if each in self.alternatives)


def _text(expr: Expr) -> str:
    name = expr.name or expr.kind
    return f"{name}({', '.join(map(_text, expr.args))})" if expr.args else name


def lines(dense: Dense) -> Iterator[str]:
    for each in dense.alternatives.values():
        given = ", ".join(map(_text, each.own_exprs()))
        yield f"dense {f'{each.kind} {each.name}'.rstrip()}: {given}"
