"""Takes a statement that draws random numbers apart, so that they keep Stan's own order.

Kernels compute all that does not depend on a random number, and leave the arguments of the draws in
temporary arrays. The host then runs what remains, pass by pass.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..front import editing, tree
from ..front.tree import REAL, Expr, Model, Stmt, Type
from . import host

_TEMPORARY = "_argument__"
_PLAIN = ("declare", "assign", "for", "while", "if", "block")


@dataclass(frozen=True)
class Parts:
    temporaries: tuple[Stmt, ...]
    for_kernels: tuple[Stmt, ...]
    for_host: tuple[Stmt, ...]


def is_temporary(name: str) -> bool:
    return name.endswith(_TEMPORARY)


def is_random(statement: Stmt) -> bool:
    return any(map(host.is_random, tree.expressions([statement])))


def _set_by(statement: Stmt) -> set[str]:
    return {*tree.assigned_in([statement]), *[statement.name] * (statement.kind == "declare")}


class _Fission:
    """A unit is a statement that goes whole to one side. Only plain loops stand around units."""

    def __init__(self, model: Model, statement: Stmt, number: int) -> None:
        self._model, self._prefix = model, f"fused{number}"
        self.temporaries: list[Stmt] = []
        units, self._random = list(self._units(statement)), set[str]()
        while more := {it for u in units if self._is_hosts(u) for it in _set_by(u)} - self._random:
            self._random |= more
        self.pure = [each for each in units if not self._is_hosts(each)]
        self.computed = {name for each in self.pure for name in _set_by(each)}

    def _is_plain(self, statement: Stmt) -> bool:
        is_counted = statement.kind == "for" and statement.exprs[0] == editing.literal(1)
        is_fixed = tree.read_in([replace(statement, body=())]) <= self._model.data.keys()
        is_plain = statement.kind == "block" or (is_counted and is_fixed)
        return is_plain and not any(map(host.is_random, tree.own_expressions(statement)))

    def _units(self, statement: Stmt) -> Iterator[Stmt]:
        if self._is_plain(statement) and is_random(statement):
            yield from (unit for each in statement.body for unit in self._units(each))
        else:
            yield statement

    def _is_hosts(self, unit: Stmt) -> bool:
        return is_random(unit) or bool(self._random & {*tree.read_in([unit]), *_set_by(unit)})

    def _is_worth_a_kernel(self, expr: Expr, in_loop: bool) -> bool:
        is_real = expr.type == REAL if in_loop else expr.type.base != "int" and expr.type.rank
        is_real = is_real and expr.type.is_numeric and expr.kind != "promotion"
        if not is_real or expr.names & self._random:
            return False
        data = (self._model.data.get(each) for each in expr.names)
        is_stored = editing.indices_of(expr)[0].kind == "variable"
        is_costly = any(it and it.type.rank for it in data) and not is_stored
        is_pure = not any(map(host.is_random, expr.walk()))
        return is_pure and bool(is_costly or expr.names & self.computed)

    def _taken_out(self, expr: Expr, loops: Sequence[Stmt], is_sure: bool, to: list[Stmt]) -> Expr:
        """Of what Stan may skip, only a variable is taken out, since to read one cannot fail."""
        if (is_sure or expr.kind == "variable") and self._is_worth_a_kernel(expr, bool(loops)):
            name = f"{self._prefix}_{len(self.temporaries)}{_TEMPORARY}"
            kind = Type("real", len(loops)) if loops else expr.type
            sizes = tuple(each.exprs[1] for each in loops)
            counters = tuple(editing.variable(each.name) for each in loops)
            self.temporaries.append(Stmt("declare", name, exprs=sizes, type=kind))
            to.append(Stmt("assign", name, expr, counters))
            whole = editing.variable(name, kind)
            return Expr("indexed", args=(whole, *counters), type=REAL) if loops else whole
        is_lazy = expr.kind in ("ternary", "and", "or")
        args = (
            self._taken_out(each, loops, is_sure and not (is_lazy and at), to)
            for at, each in enumerate(expr.args)
        )
        return replace(expr, args=tuple(args))

    def split(self, statement: Stmt, loops: Sequence[Stmt] = ()) -> tuple[list[Stmt], Stmt]:
        """What kernels run, and the statement as the host would run it whole."""
        if statement in self.pure:
            return [statement], statement
        if self._is_plain(statement) and is_random(statement):
            inner = (*loops, statement) if statement.kind == "for" else loops
            pures, hosts = zip(*(self.split(each, inner) for each in statement.body), strict=True)
            pure = tuple(it for each in pures for it in each)
            return [replace(statement, body=pure)] * bool(pure), replace(statement, body=hosts)
        taken: list[Stmt] = []

        def within(each: Stmt, is_sure: bool = False) -> Stmt:
            return editing.with_exprs(each, lambda it: self._taken_out(it, loops, is_sure, taken))

        sides = (editing.rewritten(it, within) for it in (statement.body, statement.otherwise))
        own = within(statement, statement.kind != "while")
        return taken, replace(own, body=next(sides), otherwise=next(sides))

    def needed(self, whole: Stmt) -> tuple[Stmt, ...]:
        """Of the kernels' units, the host repeats those that its own still read."""
        repeated: set[Stmt] = set()

        def kept(block: Sequence[Stmt]) -> Iterator[Stmt]:
            for each in (it for it in block if it in repeated or it not in self.pure):
                yield each if each in repeated else replace(each, body=tuple(kept(each.body)))

        while True:
            read = tree.read_in(found := tuple(kept([whole])))
            read |= {name for each in repeated for name in _set_by(each)}
            if not (more := {it for it in self.pure if _set_by(it) & read} - repeated):
                return found
            repeated |= more


def _can_be_written(model: Model, block: Sequence[Stmt]) -> bool:
    return all(
        (each.kind in _PLAIN and each.type.is_numeric)
        or (each.kind == "call" and each.given.calls("FnValidateSize"))
        for each in tree.statements(block)
    ) and all(
        each.kind in ("literal", "variable", "promotion") or host.can_be_written(model, each)
        for statement in tree.statements(block)
        if statement.kind != "call"
        for each in tree.own_expressions(statement)
    )


def apart(model: Model, statement: Stmt, number: int) -> Parts | None:
    """None if kernels would have nothing to do, or the host could not do the rest.

    The number keeps its temporary arrays apart from other statements'."""
    if statement.kind == "declare":
        statement = Stmt("assign", statement.name, statement.value)
    if statement.kind not in ("for", "assign") or tree.jumps(statement.body):
        return None
    fission = _Fission(model, statement, number)
    for_kernels, whole = fission.split(statement)
    for_host = fission.needed(whole)
    # The host would see a variable from outside as the last pass has left it.
    is_shared = set(tree.assigned_in(for_kernels)) & fission.computed & tree.mentioned_in(for_host)
    if is_shared or not for_kernels or not _can_be_written(model, for_host):
        return None
    return Parts(tuple(fission.temporaries), tuple(for_kernels), for_host)
