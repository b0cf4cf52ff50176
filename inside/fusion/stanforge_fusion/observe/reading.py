"""Which observations an expression reads, and which it scores, as the outcome of a density."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..front import editing, tree
from ..front.tree import INT, Expr, Model, Stmt
from ..library.containers import SIZE_QUERIES
from .printing import is_density

Place = tuple[Expr, ...]
"""The indices of an observation. With none, it is not plain which."""


def is_size(expr: Expr) -> bool:
    return expr.calls(*SIZE_QUERIES, "dims")


class Reading:
    def __init__(self, model: Model, body: Sequence[Stmt], outcome: str) -> None:
        self._outcome, every = outcome, list(tree.statements(body))
        self.counters = {each.name for each in every if each.kind == "for"}
        self._steady = self.counters | model.data.keys()
        sets = (it for it in every if it.kind in ("assign", "declare") and it.value)
        self._sets = [each for each in sets if not each.reads_parameters]
        self._by_observation: set[str] = set()
        self._follow()
        own = [it for it in self._sets if self.scored(it.given)]
        strays = {it.name for it in own if not it.exprs or self.scored(it.given) != {it.exprs}}
        self._by_observation = {each.name for each in own} - strays
        """The containers whose every element scores the observation at its own index."""
        self._follow()

    def _follow(self) -> None:
        self._read: dict[str, set[Place]] = defaultdict(set)
        self._scored: dict[str, set[Place]] = defaultdict(set)
        has_grown = True
        while has_grown:
            has_grown = False
            for each in self._sets:
                for table, find in ((self._read, self.read), (self._scored, self.scored)):
                    own = {it if self.is_steady(it) else () for it in find(each.given)}
                    has_grown |= not own <= table[each.name]
                    table[each.name] |= own

    def is_steady(self, place: Iterable[Expr]) -> bool:
        """Whether it means the same in each statement of a pass."""
        return all(each.names <= self._steady for each in place)

    def _own(self, expr: Expr, *names: str) -> set[Place]:
        whole, indices = editing.indices_of(expr)
        if whole.kind != "variable" or whole.name not in names:
            return set()
        single = [each.type == INT for each in (*indices, editing.EVERY)].index(False)
        return {indices[:single] * all(it == editing.EVERY for it in indices[single:])}

    def read(self, expr: Expr, indices_too: bool = True) -> set[Place]:
        if own := self._own(expr, self._outcome, *self._by_observation):
            return own
        if expr.kind == "variable":
            return self._read[expr.name]
        args = expr.args[:1] if expr.kind == "indexed" and not indices_too else expr.args
        return (
            set() if is_size(expr) else {it for arg in args for it in self.read(arg, indices_too)}
        )

    def scored(self, expr: Expr) -> set[Place]:
        if own := self._own(expr, *self._by_observation):
            return own
        if expr.kind == "variable":
            return self._scored[expr.name]
        inner = {it for arg in expr.args for it in self.scored(arg)}
        if is_density(expr):
            return inner | self.read(expr.args[0], indices_too=False)
        return set() if is_size(expr) else inner
