"""A part of a container, in one form, and its element at a position."""

from dataclasses import dataclass, replace
from functools import reduce

from ..front import editing
from ..front.editing import EVERY, integers, literal
from ..front.tree import INT, REAL, Expr, Model, Type

ONE = literal(1)
_SAME_ELEMENTS = ("to_vector", "to_row_vector", "to_array_1d", "Transpose__")


def shifted(number: Expr, plus: Expr, minus: Expr) -> Expr:
    if plus == minus or number == minus:
        return number if plus == minus else plus
    return integers("Minus__", integers("Plus__", number, plus), minus)


def element_type(kind: Type) -> Type:
    if kind.arrays:
        return replace(kind, arrays=kind.arrays - 1)
    return Type("row_vector" if kind.base == "matrix" else "real")


def _span(first: Expr, *last: Expr) -> Expr:
    return replace(EVERY, args=(first, *last))


def _as_indexed(expr: Expr) -> Expr:
    whole, *given = expr.args
    match expr.name:
        case "segment":
            indices = [_span(given[0], shifted(given[0], given[1], ONE))]
        case "head":
            indices = [_span(ONE, given[0])]
        case "tail":
            indices = [_span(shifted(integers("size", whole), ONE, given[0]))]
        case _:
            indices = [EVERY] * (expr.name == "col") + given
    return Expr("indexed", args=(whole, *indices), type=expr.type)


def plain(expr: Expr) -> Expr:
    """Each part is taken by indices, and each element straight from its variable."""
    expr = replace(expr, args=tuple(map(plain, expr.args)))
    if expr.calls("segment", "head", "tail", "col", "row"):
        expr = _as_indexed(expr)
    if expr.kind == "indexed" and expr.args[1:] and expr.args[1].type == INT:
        found, rest = element(expr.args[0], expr.args[1]), expr.args[2:]
        if found and rest:
            return plain(Expr("indexed", args=(found, *rest), type=expr.type))
        return found or expr
    return expr


def unwrapped(expr: Expr) -> Expr:
    while expr.kind == "promotion" or (expr.calls(*_SAME_ELEMENTS) and expr.args[0].type.rank == 1):
        expr = expr.args[0]
    return expr


@dataclass(frozen=True)
class Selection:
    """Of a variable, or of another. Its first dimension is the index numbered `at`."""

    whole: Expr
    indices: tuple[Expr, ...]
    at: int

    @staticmethod
    def of(expr: Expr) -> "Selection | None":
        whole, indices = editing.indices_of(unwrapped(expr))
        is_of_one = whole.kind == "variable" or (indices and Selection.of(whole))
        if not (is_of_one and expr.type.rank):
            return None
        indices = (*indices, EVERY)
        at = next(at for at, each in enumerate(indices) if each.type != INT)
        return Selection(whole, indices[: max(at + 1, len(indices) - 1)], at)

    @property
    def first(self) -> Expr:
        """A counter that starts here needs no shift."""
        own = self.indices[self.at]
        return own.args[0] if own.kind == "range" and own.args else ONE

    def last(self, model: Model) -> Expr:
        own = self.indices[self.at]
        if own.kind != "range":
            return length(model, own)
        return own.args[1] if own.args[1:] else extent(model, self.whole, self.at)


def extent(model: Model, whole: Expr, at: int) -> Expr:
    declared = model.data.get(whole.name)
    if declared and declared.exprs[at].names <= model.settled:
        return declared.exprs[at]
    if not at:
        return integers("size" if whole.type.arrays or whole.type.rank == 1 else "rows", whole)
    return Expr("indexed", args=(integers("dims", whole), literal(at + 1)))


def length(model: Model, expr: Expr) -> Expr:
    """Of the first dimension. Where that is plain, it takes none of the elements."""
    if found := Selection.of(expr):
        return shifted(found.last(model), ONE, found.first)
    others = (each for each in expr.args if each.type.rank)
    if expr.name.endswith("__") and expr.name != "Transpose__" and expr.type.base != "row_vector":
        return length(model, next(others))
    return integers("rows" if expr.type == Type("matrix") else "size", expr)


def element(expr: Expr, counter: Expr, first: Expr = ONE) -> Expr | None:
    """Of a selection, for a counter that starts at `first`."""
    if not (found := Selection.of(expr)):
        return None
    own, index = found.indices[found.at], shifted(counter, found.first, first)
    if own.kind != "range":
        index = element(own, index) or Expr("indexed", args=(own, index))
    indices = (*found.indices[: found.at], index, *found.indices[found.at + 1 :])
    own = Expr("indexed", args=(found.whole, *indices), type=element_type(expr.type))
    if own.type == REAL and found.whole.type.base == "int":  # as integers they might overflow
        own = Expr("promotion", args=(replace(own, type=INT),), type=REAL)
    return own if found.whole.kind == "variable" else plain(own)


def product(*factors: Expr) -> Expr:
    return reduce(lambda a, b: Expr("builtin", "Times__", (a, b), b.type), factors)
