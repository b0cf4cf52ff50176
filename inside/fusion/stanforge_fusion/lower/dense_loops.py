"""Makes a formula of two loops that set every element of a symmetric matrix."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from ..front.editing import indices_of, integers, literal, variable
from ..front.tree import INT, REAL, Expr, Stmt
from ..ir.dense import ELEMENTWISE, MATRIX, call

_RULES = ELEMENTWISE | {"Times__": "multiply", "Divide__": "divide", "Pow__": "pow"}
_ONE, _DIMENSION = literal(1), variable("dimension__")


class _UnknownError(Exception):
    pass


def _substituted(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    if expr.kind == "variable":
        return values.get(expr.name, expr)
    return replace(expr, args=tuple(_substituted(each, values) for each in expr.args))


def _element(body: Sequence[Stmt], i: Expr, j: Expr) -> tuple[Stmt, bool]:
    """The statement that sets it, and whether its mirror image is set too."""
    values: dict[str, Expr] = {}
    own = {it.name for it in body if it.kind == "declare" and not it.type.rank}
    found = []
    for each in body:
        if each.name not in own:
            found.append(replace(each, value=each.value and _substituted(each.value, values)))
        elif each.value and not found:
            values[each.name] = _substituted(each.value, values)
        elif each.kind != "declare":
            raise _UnknownError
    if {it.kind for it in found} != {"assign"} or len({it.name for it in found}) > 1:
        raise _UnknownError
    first, places = found[0], [it.exprs for it in found]
    if places not in ([(i, j)], [(j, i)], [(i, j), (j, i)], [(j, i), (i, j)]):
        raise _UnknownError
    for second in found[1:]:
        whole, indices = indices_of(second.given)
        is_same = second.given == first.given and first.name not in first.given.names
        if not is_same and (whole.name, indices) != (first.name, first.exprs):
            raise _UnknownError
    if first.given.names & own:
        raise _UnknownError
    return first, len(found) == 2


@dataclass(frozen=True)
class _Formula:
    rows: Expr
    earlier: str
    later: str
    """The counters that have the lesser and the greater of an element's indices."""
    on_host: Callable[[Expr], Expr]
    of_matrix: Callable[[Expr], Expr]

    def _counters(self, expr: Expr) -> frozenset[str]:
        return expr.names & {self.earlier, self.later}

    def _are_counters(self, exprs: Sequence[Expr]) -> bool:
        return {*exprs} == {variable(self.earlier), variable(self.later)} and len(exprs) == 2

    def of(self, expr: Expr) -> Expr:
        """A vector stands for its element in one dimension."""
        counters, args = self._counters(expr), expr.args
        if len(counters) < 2:
            own = Expr("indexed", args=(expr, _DIMENSION), type=REAL) if expr.type.rank else expr
            if not counters:
                return call("scalar", self.on_host(own))
            rule = "earlier" if self.earlier in counters else "later"
            listed = call("lambda", variable(min(counters)), self.on_host(own))
            return call(f"listed {rule}", self.rows, listed)
        whole, indices = indices_of(expr)
        if whole.type == MATRIX and not self._counters(whole) and self._are_counters(indices):
            return self.of_matrix(whole)
        if expr.kind == "promotion":
            return self.of(args[0])
        if expr.calls("Equals__") and self._are_counters(args):
            return call("identity_matrix", self.rows)
        if (
            expr.kind == "ternary"
            and args[0].calls("Equals__")
            and self._are_counters(args[0].args)
        ):
            return call("each beside_diagonal", self.of(args[2]), self.of(args[1]))
        if expr.kind != "builtin" or any(it.type.rank > 1 for it in (expr, *args)):
            raise _UnknownError
        if expr.calls("fma"):
            a, b, c = map(self.of, args)
            return call("each add", call("each multiply", a, b), c)
        if expr.type.rank or not any(each.type.rank for each in args):
            if expr.name not in _RULES or (expr.type == INT and _RULES[expr.name] == "divide"):
                raise _UnknownError
            return call(f"each {_RULES[expr.name]}", *map(self.of, args))
        return self._summed(expr)

    def _summed(self, expr: Expr) -> Expr:
        """Over the dimensions of its vectors."""
        given = [self.of(each) for each in expr.args]
        if expr.calls("dot_self", "distance", "squared_distance"):
            term = call("each square", reduce(lambda *it: call("each subtract", *it), given))
        elif expr.calls("dot_product", "sum"):
            term = reduce(lambda *it: call("each multiply", *it), given)
        else:
            raise _UnknownError
        first = _substituted(expr.args[0], dict.fromkeys((self.earlier, self.later), _ONE))
        count = self.on_host(integers("num_elements", first))
        total = call("summed", count, call("lambda", _DIMENSION, term))
        return call("each sqrt", total) if expr.calls("distance") else total


@dataclass(frozen=True)
class Nest:
    inner: Stmt
    element: Stmt
    rows: Expr
    orders: tuple[tuple[str, str], ...]
    """Of the counters. If the loops set both triangles, there are two, which must agree."""
    has_diagonal: bool
    is_first: Expr
    """Whether the outer loop makes its first pass, in which the whole matrix is set."""

    def change(
        self, on_host: Callable[[Expr], Expr], matrix: Callable[[Expr], Expr]
    ) -> Expr | None:
        try:
            ways = [
                _Formula(self.rows, *it, on_host, matrix).of(self.element.given)
                for it in self.orders
            ]
        except _UnknownError:
            return None
        formula = call("lambda", call("each agreed", *ways) if ways[1:] else ways[0])
        flag = literal(int(self.has_diagonal))
        return call("fill", self.is_first, self.rows, flag, formula, gives=REAL)


def nest_of(outer: Stmt) -> Nest | None:
    """The outer loop may also set the diagonal."""
    loops = [each for each in outer.body if each.kind == "for"]
    if outer.kind != "for" or len(loops) != 1:
        return None
    [inner], i = loops, variable(outer.name)
    try:
        element, is_mirrored = _element(inner.body, i, variable(inner.name))
    except _UnknownError:
        return None
    n = outer.exprs[1] if outer.name in inner.exprs[1].names else inner.exprs[1]
    after, before, last = (
        integers("Plus__", i, _ONE), integers("Minus__", i, _ONE), integers("Minus__", n, _ONE)
    )  # fmt: skip
    up, down = (outer.name, inner.name), (inner.name, outer.name)
    shapes: dict[tuple[Expr, ...], tuple[tuple[tuple[str, str], ...], bool]] = {
        (_ONE, n, _ONE, n): ((up, down), True),
        (_ONE, n, i, n): ((up,), True),
        (_ONE, n, after, n): ((up,), False),
        (_ONE, last, after, n): ((up,), False),
        (_ONE, n, _ONE, i): ((down,), True),
        (_ONE, n, _ONE, before): ((down,), False),
        (literal(2), n, _ONE, before): ((down,), False),
    }
    orders, has_diagonal = shapes.get((*outer.exprs, *inner.exprs), ((), False))
    others = [each for each in outer.body if each is not inner]
    if (
        len(orders) != (1 if is_mirrored else 2)
        or any((it.kind, it.name, it.exprs) != ("assign", element.name, (i, i)) for it in others)
        or (has_diagonal and outer.body[0] is not inner)
    ):
        return None
    return Nest(inner, element, n, orders, has_diagonal, integers("Equals__", i, outer.exprs[0]))
