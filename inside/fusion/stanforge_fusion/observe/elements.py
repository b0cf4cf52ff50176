"""Turns a vectorised term into a loop over its elements."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..front import editing
from ..front.editing import integers
from ..front.tree import REAL, Expr, Model, Stmt, Type
from ..library import rules
from . import selections
from .flattening import put_in
from .printing import UnclearError, is_density, quoted
from .selections import ONE, Selection

# How many dimensions each argument has for one outcome. Other densities' have none.
_RANKS = {
    ("categorical", "poisson_binomial"): (0, 1),
    ("ordered_",): (0, 0, 1),
    ("dirichlet", "multinomial"): (1, 1),
    ("multi_normal",): (1, 1, 2),
    ("multi_student_t",): (1, 0, 1, 2),
}
_ELEMENTWISE = ("Plus__", "Minus__", "EltTimes__", "EltDivide__", "EltPow__", "PMinus__")


def _ranks(call: Expr) -> tuple[int, ...]:
    listed = (ranks for starts, ranks in _RANKS.items() if call.name.startswith(starts))
    return next(listed, (0,) * len(call.args))


def _without_glm(call: Expr) -> Expr:
    """The same density, of a predictor."""
    name, args = call.name.replace("_id_", "_").replace("_glm", ""), list(call.args)
    at = 2 if name.startswith("binomial") else 1
    x, *rest = args[at:]
    alpha = [] if name.startswith("ordered") else [rest.pop(0)]
    kind = Type("vector") if x.type.base == "matrix" or rest[0].type.base == "matrix" else REAL
    predictor = Expr("builtin", "Times__", (x, rest[0]), kind)
    if name.startswith("categorical"):
        predictor = Expr("builtin", "Transpose__", (replace(predictor, type=x.type),), kind)
    for each in alpha:
        total = kind if kind.rank else each.type
        predictor = Expr("builtin", "Plus__", (each, predictor), total)
    return replace(call, name=name, args=(*args[:at], predictor, *rest[1:]))


def _is_elementwise(expr: Expr) -> bool:
    is_scaled = expr.calls("Times__", "Divide__") and not all(it.type.rank for it in expr.args)
    name = rules.SYNONYMS.get(expr.name, expr.name)
    is_mapped = not expr.name.endswith("__") and (name, len(expr.args)) in rules.REALS
    return expr.kind == "builtin" and (expr.name in _ELEMENTWISE or is_scaled or is_mapped)


def has_elements(core: Expr) -> bool:
    if core.kind != "builtin" or not is_density(core):
        return bool(core.type.rank)
    is_known = (
        any(_ranks(core)) or "_glm_" in core.name or all(it.type.rank < 2 for it in core.args)
    )
    return is_known and not core.name.endswith("_cdf") and core.args[0].type.rank > _ranks(core)[0]


class Elements:
    """`leads` is true of the expressions whose elements must stay plain to see."""

    def __init__(self, model: Model, core: Expr, leads: Callable[[Expr], bool], name: str) -> None:
        self._model, self._core, self._leads, self._name = model, core, leads, name
        self._before: dict[Expr, Stmt] = {}
        self._counter = editing.variable(f"{name}_at__")
        lead = self._lead(core.args[0] if is_density(core) else core)
        self._matrix = None
        if found := Selection.of(lead):
            self._first, last = found.first, found.last(model)
            self._loops = [Stmt("for", self._counter.name, exprs=(self._first, last))]
            self._count = selections.length(model, lead)
            return
        height, width = (selections.extent(model, lead.args[0], at) for at in (0, 1))
        row, column = editing.variable(f"{name}_row__"), editing.variable(f"{name}_column__")
        self._matrix = lead, Expr("indexed", args=(lead.args[0], row, column), type=REAL)
        self._loops = [
            editing.counting(column.name, width, ()),
            editing.counting(row.name, height, ()),
        ]
        earlier = integers("Times__", integers("Minus__", column, ONE), height)
        self._first, self._counter = ONE, integers("Plus__", row, earlier)
        self._count = integers("Times__", height, width)

    def _lead(self, expr: Expr) -> Expr:
        expr = selections.unwrapped(expr)
        is_flattened = expr.calls("to_vector") and expr.args[0].kind == "variable"
        if expr.type.base != "matrix" and (Selection.of(expr) or is_flattened):
            return expr
        inner = (it for it in expr.args if it.type.rank and self._leads(it))
        if not (_is_elementwise(expr) and (found := next(inner, None))):
            raise UnclearError(f"the term {quoted(self._core)} joins its elements")
        return self._lead(found)

    def of(self, expr: Expr, rank: int = 0) -> Expr:
        """What one pass takes of an argument, which then has that rank."""
        if expr.type.rank <= rank:
            return expr
        if found := selections.element(expr, self._counter, self._first):
            return found
        if self._matrix and selections.unwrapped(expr) == self._matrix[0]:
            return self._matrix[1]
        kind = selections.element_type(expr.type)
        if _is_elementwise(call := selections.unwrapped(expr)) and self._leads(call):
            name = call.name.replace("Elt", "")
            return Expr("builtin", name, tuple(map(self.of, call.args)), kind)
        if expr.type.rank == 1:
            name = f"{self._name}_{len(self._before)}__"
            own = Stmt("declare", name, expr, (self._count,), type=expr.type)
            expr = editing.variable(self._before.setdefault(expr, own).name, expr.type)
        position = selections.shifted(self._counter, ONE, self._first)
        return Expr("indexed", args=(expr, position), type=kind)

    def _of_density(self, call: Expr) -> Expr:
        if call.name.startswith("categorical_logit_glm"):  # its alpha is by class
            y, x, *rest = call.args
            return _without_glm(replace(call, args=(self.of(y), self.of(x, 1), *rest)))
        call = _without_glm(call) if "_glm_" in call.name else call
        return replace(call, args=tuple(map(self.of, call.args, _ranks(call))))

    def term(self) -> Expr:
        return self._of_density(self._core) if is_density(self._core) else self.of(self._core)

    def of_truncation(self, expr: Expr) -> Expr:
        """stanc tests the least and the greatest element, and counts a single term for all."""
        if expr.calls("min", "max") and len(expr.args) == 1:
            return self.of(expr.args[0])
        if expr.calls("Times__") and expr.args[1].calls("FnLength"):
            return expr.args[0]
        if is_density(expr):
            return self._of_density(expr)
        return replace(expr, args=tuple(map(self.of_truncation, expr.args)))

    def in_pass(self, expr: Expr, counter: str) -> Expr:
        """Of a loop of stanc's over the same elements."""
        return put_in(expr, {counter: selections.shifted(self._counter, ONE, self._first)})

    @property
    def counters(self) -> list[str]:
        return [each.name for each in self._loops]

    def around(self, body: Sequence[Stmt]) -> Stmt:
        for loop in reversed(self._loops):
            body = [replace(loop, body=tuple(body))]
        return Stmt("block", body=(*self._before.values(), *body))
