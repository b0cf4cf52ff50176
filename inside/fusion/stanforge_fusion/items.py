"""The values of expressions while a program is being compiled."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from .ir import Node
from .tree import INT, REAL, Expr, literal


@dataclass(frozen=True)
class Number:
    """A scalar: either an expression that the host can compute, or a value in a kernel."""

    source: Expr | Node
    var: bool = False
    """Whether it is an autodiff variable in Stan's C++, which decides what a `~` drops."""
    shifted_from: "tuple[Number, int] | None" = field(default=None, compare=False)

    @property
    def host(self) -> Expr | None:
        return self.source if isinstance(self.source, Expr) else None

    @property
    def integer(self) -> bool:
        return self.source.type in (INT, "int")

    @property
    def constant(self) -> float | None:
        expr = self.host
        while expr and expr.kind == "promotion":
            expr = expr.args[0]
        return float(expr.name) if expr and expr.kind == "literal" else None

    @property
    def is_known_early(self) -> bool:
        return isinstance(self.source, Expr) and self.source.is_known_early


Index = tuple[Number, ...]


@dataclass(frozen=True)
class Box:
    """A container, as a rule for its elements. None is computed until a kernel asks for it."""

    shape: Index
    at: Callable[[Index], Number]
    """Takes every index, counted from 1, and appends what it needs to the current kernel."""
    integer: bool = False
    var: bool = False
    host: Expr | None = None
    has_data: bool = False
    """Whether a container of the data went into it."""
    unstored: frozenset[str] = frozenset()
    """The row variables that went into it, which the host does not hold."""
    has_checks: bool = False
    """Whether an element may make Stan throw, so that none can be left out."""
    rows_of: tuple[Expr, Callable[[Index], Number]] | None = None
    """If it is whole rows of a matrix of data: that matrix, and which row its leading index is."""
    prepare: Callable[[Number], object] | None = None
    """Computes one row, before a loop asks for its elements."""
    left_out: str = ""
    """If the host computes every row of it: why."""


Item = Number | Box


def whole(number: int) -> Number:
    return Number(literal(number))


ZERO, ONE = whole(0), whole(1)


def on_host(expr: Expr) -> Number:
    return Number(expr, expr.autodiff)


def unset(integer: bool) -> Number:
    """What Stan puts in a variable that has not been assigned."""
    return whole(-(2**31)) if integer else Number(literal("nan", REAL))


def promoted(expr: Expr, var: bool) -> Expr:
    if expr.type.base != "int" and expr.autodiff >= var:
        return expr
    real = replace(expr.type, base="real") if expr.type.base == "int" else expr.type
    return Expr("promotion", args=(expr,), type=real, autodiff=var, fixed=expr.fixed)


def made_from(items: Iterable[Item], shape: Index, at: Callable[[Index], Number]) -> Box:
    """A container of reals that inherits what is known of its parts."""
    parts = list(items)
    boxes = [each for each in parts if isinstance(each, Box)]
    var = any(each.var for each in parts)

    def of_one_type(index: Index) -> Number:
        found = at(index)
        if found.integer or found.var >= var:
            return found
        return on_host(promoted(found.host, var)) if found.host else replace(found, var=var)

    return Box(
        shape,
        of_one_type,
        var=var,
        has_data=any(each.has_data for each in boxes),
        unstored=frozenset().union(*(each.unstored for each in boxes)),
        has_checks=any(each.has_checks for each in boxes),
    )


def element(item: Item, index: Index) -> Number:
    """A scalar stands for every element."""
    return item.at(index) if isinstance(item, Box) else item


def shape_of(item: Item) -> Index:
    return item.shape if isinstance(item, Box) else ()
