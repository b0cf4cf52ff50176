"""Rewrites statements so that their square matrices need never reach the host.

Such a matrix is a *formula*, which gives each element, or a Cholesky *factor*. A local variable
may be one if every use of it is known here, and so may a function's result. Any other matrix is
sent, or fetched, whole.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from ..front import tree
from ..front.editing import indices_of, literal, with_exprs
from ..front.tree import INT, REAL, Expr, Function, Model, Stmt, Type
from ..ir.dense import ELEMENTWISE, MATRIX, Dense, call
from . import host
from .dense_loops import Nest, nest_of

_VECTORS = (Type("vector"), Type("row_vector"))
_COVARIANCE = re.compile(r"gp_(exp_quad|exponential|matern32|matern52|periodic|dot_prod)_cov")
_TIMES, _SOLVES = ("Times__", "multiply"), ("LDivide__", "mdivide_left")
_OF_FACTOR = dict.fromkeys(_TIMES, "multiply")
_OF_FACTOR |= dict.fromkeys(("mdivide_left", "mdivide_left_tri_low"), "mdivide_left_tri_low")
_OF_FACTOR |= {it: it for it in ("multi_normal_cholesky_lpdf", "diagonal", "log_determinant")}
FACTORISING = (
    "cholesky_decompose", "multi_normal_lpdf", "multi_normal_prec_lpdf", "mdivide_left_spd",
    "log_determinant", "mdivide_left", "LDivide__",
)  # fmt: skip
_ZERO = Expr("literal", "0", type=REAL)


def _is_scalar(expr: Expr) -> bool:
    return expr.type in (INT, REAL)


def _holder(expr: Expr) -> str:
    """A function's result is a variable with a name that no other has."""
    is_result = expr.kind == "user" and expr.type == MATRIX
    return f"{expr.name}()" if is_result else expr.name * (expr.kind == "variable")


def _is_height(expr: Expr) -> bool:
    """The host knows the rows of every variable."""
    return expr.calls("rows") and expr.args[0].kind == "variable"


def _parts(exprs: Iterable[Expr]) -> Iterator[Expr]:
    for each in (it for it in exprs if not _is_height(it)):
        yield each
        yield from _parts(each.args)


def _scaling(expr: Expr) -> tuple[Expr, ...]:
    """Its matrix and its scalar, if it is their product."""
    both = sorted(expr.args, key=_is_scalar) if expr.calls(*_TIMES) else []
    return tuple(both) if both and both[0].type == MATRIX and _is_scalar(both[1]) else ()


def _without(term: Expr, total: Expr) -> Expr | None:
    """What is left of a sum, if the term is in it."""
    if total == term:
        return _ZERO
    places = {"Plus__": (0, 1), "Minus__": (0,), "fma": (2,)}.get(total.name, ())
    for at in places if total.kind == "builtin" else ():
        if rest := _without(term, total.args[at]):
            return replace(total, args=(*total.args[:at], rest, *total.args[at + 1 :]))
    return None


class _Rewriting:
    def __init__(self, model: Model, variables: Collection[str]) -> None:
        self._model, self._variables = model, variables
        self._formulas: set[str] = set()
        self._factors: set[str] = set()
        self.read: set[str] = set()
        self.needed: set[str] = set()
        """By the host."""

    def _held(self, expr: Expr) -> Expr:
        self.read.add(_holder(expr))
        if expr.kind == "variable":
            return expr
        return call("taken_back", replace(expr, args=tuple(map(self._on_host, expr.args))))

    def _factor(self, expr: Expr) -> Expr | None:
        if _holder(expr) in self._factors:
            return self._held(expr)
        if expr.kind == "promotion" and expr.type == MATRIX:
            return self._factor(expr.args[0])
        if expr.calls("cholesky_decompose"):
            return call(expr.name, self._formula(expr.args[0]))
        if (both := _scaling(expr)) and (factor := self._factor(both[0])):
            return call("scaled", factor, self._on_host(both[1]))
        return None

    def _operand(self, expr: Expr) -> Expr:
        return call("scalar", self._on_host(expr)) if _is_scalar(expr) else self._formula(expr)

    def _formula(self, expr: Expr) -> Expr:
        if _holder(expr) in self._formulas:
            return self._held(expr)
        if expr.kind == "promotion":
            return self._formula(expr.args[0])
        found = self._built_in(expr) if expr.kind == "builtin" else None
        return found or call("sent", self._on_host(expr))

    def _built_in(self, expr: Expr) -> Expr | None:
        name, args = expr.name, expr.args
        if kind := _COVARIANCE.fullmatch(name):
            args = args[args[0] == args[1] :]
            is_square = _is_scalar(args[1])
            return call(f"gp_cov {kind[1]}", *map(self._on_host, args)) if is_square else None
        if name in ("diag_matrix", "identity_matrix") or (name == "rep_matrix" and args[2:]):
            return call(name, *map(self._on_host, args))
        if name in ("add_diag", "quad_form_diag"):
            return call(name, self._formula(args[0]), self._on_host(args[1]))
        if both := _scaling(expr):
            return call("scaled", self._formula(both[0]), self._on_host(both[1]))
        if not all(each.type == MATRIX or _is_scalar(each) for each in args):
            return None
        if name == "fma":
            a, b, c = map(self._operand, args)
            return call("each add", call("each multiply", a, b), c)
        is_quotient = name in ("Divide__", "divide") and _is_scalar(args[1])
        rule = "divide" if is_quotient else ELEMENTWISE.get(name)
        return call(f"each {rule}", *map(self._operand, args)) if rule else None

    def _glm(self, expr: Expr, factor: Expr) -> Expr:
        """--O1 makes one of `a + L * eta`. With one column, it still drops the same terms."""
        y, _, intercept, weights, *rest = map(self._on_host, (expr.args[0], _ZERO, *expr.args[2:]))
        product = call("multiply", factor, weights, gives=weights.type)
        column = Expr("builtin", "to_matrix", (product,), MATRIX, product.autodiff)
        one = Expr("builtin", "ones_vector", (literal(1),), weights.type)
        return replace(expr, args=(y, column, intercept, one, *rest))

    def _result(self, expr: Expr) -> Expr | None:
        """What the host gets from a matrix on the device."""
        name, args = "mdivide_left" if expr.calls(*_SOLVES) else expr.name, expr.args
        if name == "cholesky_decompose":
            return call("fetched", call(name, self._formula(args[0])))
        if "_glm_" in name and args[3].type.base == "vector" and (factor := self._factor(args[1])):
            return self._glm(expr, factor)
        at = -name.startswith("multi_normal")
        if [it.type in _VECTORS for it in args].count(False) != 1 or args[at].type != MATRIX:
            return None
        takes_factor = name in _OF_FACTOR and expr.type != MATRIX
        if matrix := self._factor(args[at]) if takes_factor else None:
            name = _OF_FACTOR[name]
        elif name in FACTORISING:
            matrix = self._formula(args[at])
        else:
            return None
        given = (matrix if it.type == MATRIX else self._on_host(it) for it in args)
        return call(name, *given, gives=expr.type, propto=expr.propto)

    def _on_host(self, expr: Expr) -> Expr:
        if _is_height(expr):
            return expr
        self.needed.add(_holder(expr))
        found = self._result(expr) if expr.kind == "builtin" and expr.args else None
        return found or replace(expr, args=tuple(map(self._on_host, expr.args)))

    def _value(self, name: str, expr: Expr) -> Expr:
        factor = self._factor(expr)
        found = factor or self._formula(expr)
        (self._factors if factor else self._formulas).add(name)
        return found

    def _diagonal(self, statement: Stmt) -> Stmt:
        name, index, value = statement.name, statement.exprs[0], statement.given
        if statement.exprs != (index, index) or index.type != INT or name in self._factors:
            self.needed.add(name)
            return statement
        self._formulas.add(name)
        own = (it for it in value.walk() if it.kind == "indexed")
        old = (it for it in own if indices_of(it)[0].name == name)
        same = next((it for it in old if indices_of(it)[1] == statement.exprs), None)
        added = _without(same, value) if same else None
        given = map(self._on_host, (index, added or value))
        change = call("add_to_diagonal" if added else "set_diagonal", *given, gives=REAL)
        return replace(statement, exprs=(), value=change)

    def _can_write(self, statement: Stmt) -> bool:
        return statement.kind in ("declare", "assign", "target", "return") and all(
            each.type.is_numeric
            if each.kind in ("variable", "literal", "promotion")
            else host.is_callable(self._model, each)
            for each in tree.expressions([statement])
        )

    def _nest(self, nest: Nest) -> Stmt | None:
        """The alternative to its inner loop."""
        name = nest.element.name
        if name not in self._variables or name in self._factors:
            return None
        self._formulas.add(name)
        is_known = self._can_write(nest.element) and self._can_write(
            Stmt("target", value=nest.rows)
        )
        change = nest.change(self._on_host, self._formula) if is_known else None
        self.needed |= {name} if not change else set()
        return Stmt("assign", name, change) if change else None

    def _statement(self, statement: Stmt, name: str, is_barred: bool) -> Stmt | None:
        """The name is that of what it sets."""
        given = statement.own_exprs()
        every = list(_parts(given))
        names = {name, *map(_holder, every)}
        factorises = any(it.calls(*FACTORISING) for it in every)
        if not factorises and names.isdisjoint(self._variables):
            return None
        if is_barred or not self._can_write(statement):
            self.needed |= names
            return None
        if name not in self._variables:
            found = with_exprs(statement, self._on_host)
            return found if found.own_exprs() != given else None
        if statement.kind == "assign" and statement.exprs:
            return self._diagonal(statement)
        if statement.kind == "return":
            return replace(statement, value=call("handed_back", self._value(name, statement.given)))
        sizes, value = tuple(map(self._on_host, statement.exprs)), statement.value
        return replace(statement, exprs=sizes, value=value and self._value(name, value))

    def alternatives(
        self, targets: Mapping[Stmt, str], barred: Collection[Stmt]
    ) -> Iterator[tuple[Stmt, Stmt]]:
        nests = {it.inner: it for it in map(nest_of, targets) if it and it.inner not in barred}
        replaced: set[Stmt] = set()
        for each, name in targets.items():
            if each in nests and (other := self._nest(nests[each])):
                replaced.update(each.body)
                yield each, other
            elif each not in replaced and (other := self._statement(each, name, each in barred)):
                yield each, other


def _callers(model: Model, found: Collection[Stmt]) -> Iterator[Stmt]:
    for each in tree.statements(model.body):
        if each.kind in ("declare", "assign", "target", "call"):
            inner = _bodies(model.called(tree.expressions([each])))
            yield from [each] * any(it in found for it in inner)


def _bodies(functions: Iterable[Function]) -> Iterator[Stmt]:
    return tree.statements(it for each in functions for it in each.body or ())


def _targets(model: Model) -> Iterator[tuple[Stmt, str]]:
    """Each statement that a gradient may run, with the name of what it sets."""
    called = {each.name for each in model.called(tree.expressions(model.body))}
    for function in (it for it in model.functions if it.name in called):
        for each in _bodies([function]):
            is_result = each.kind == "return" and each.value and each.value.type == MATRIX
            yield each, f"{function.name}()" if is_result else each.name
    yield from ((each, each.name) for each in tree.statements(model.body))


def rewrite(model: Model, barred: Collection[Stmt] = ()) -> Dense:
    """The barred statements stay as they are. So does a function that is given to a solver, which
    differentiates it in its own way, and maybe in other threads."""
    passed = (
        it for it in model.reached(tree.expressions(model.body)) if it.type.base == "function"
    )
    barred, targets = {*barred, *_bodies(model.called(passed))}, dict(_targets(model))
    variables = {name for it, name in targets.items() if it.type == MATRIX or name.endswith("()")}
    while True:
        rewriting = _Rewriting(model, variables)
        found = dict(rewriting.alternatives(targets, barred))
        if (kept := (variables & rewriting.read) - rewriting.needed) == variables:
            break
        variables = kept
    found |= {it: it for it in _callers(model, found) if it not in found and it not in barred}
    return Dense(frozenset(variables), found)
