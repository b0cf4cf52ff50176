"""What the data alone decide of a statement: its integers, its branches and its loops.

The host runs that part once, however its passes depend on each other. It gives the values that
the statement leaves in its integers, or a list of those that they take on the way.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ..front import editing, tree
from ..front.tree import INT, Expr, Stmt
from ..ir.ops import Op
from ..library import lists
from ..library.containers import measures_a_variable
from . import host
from .nests import Nest
from .scope import Scope

Notes = Callable[[Stmt, bool], Iterable[Stmt]]
"""What to run before a statement, given whether it is sure to be reached from there."""
_CONTROL = ("for", "while", "if", "block", "break", "continue")


class Decided:
    def __init__(self, scope: Scope, statement: Stmt) -> None:
        self._scope, self._given = scope, dict[str, Op]()
        self.statement, every = statement, list(tree.statements([statement]))
        own = {each.name: each for each in every if each.kind in ("declare", "for")}
        self.assigned = tree.assigned_in([statement])
        for name in sorted({*self.assigned, *tree.read_in([statement])} - own.keys()):
            found = scope.for_host(editing.variable(name))
            if found and found.is_fixed and (found.type == "int" or name not in self.assigned):
                self._given[name] = found
        self.known = {*self._given, *(name for name, it in own.items() if it.type == INT)}
        """The variables whose every value the data decide."""
        if "return" in tree.jumps([statement]):
            self.known.clear()
        while lost := self.known.intersection(it for each in every for it in self._lost(each)):
            self.known -= lost

    def _size(self, expr: Expr) -> Op | None:
        found = self._scope.for_host(expr) if measures_a_variable(expr) else None
        return found if found and found.is_fixed else None

    def knows(self, *exprs: Expr) -> bool:
        return all(map(self._knows, exprs))

    def _knows(self, expr: Expr) -> bool:
        if expr.kind == "variable":
            return expr.name in self.known
        is_plain = expr.kind in ("literal", "promotion") or (
            host.is_callable(self._scope.lowering.model, expr) and not expr.propto
        )
        return bool(self._size(expr)) or (is_plain and self.knows(*expr.args))

    def _may_jump(self, block: Sequence[Stmt]) -> bool:
        """Whether a parameter can decide that it is left."""
        return any(
            self._may_jump((*each.body, *each.otherwise))
            if self.knows(*each.own_exprs())
            else bool(tree.jumps([each]))
            for each in block
            if each.kind not in ("for", "while")
        )

    def _lost(self, statement: Stmt) -> Iterator[str]:
        is_loop, is_known = statement.kind in ("for", "while"), self.knows(*statement.own_exprs())
        if statement.kind == "while" and self._may_jump(statement.body):
            yield from self.known  # without its jumps, it might not end
        if not is_known or statement.kind == "unknown":
            yield statement.name
        if not is_known or (is_loop and self._may_jump(statement.body)):
            yield from tree.assigned_in([statement])

    @property
    def is_whole(self) -> bool:
        """Whether the statement does nothing else."""
        return all(
            (each.kind in _CONTROL or each.name in self.known) and self.knows(*each.own_exprs())
            for each in tree.statements([self.statement])
        )

    def _kept(self, block: Sequence[Stmt], notes: Notes, is_sure: bool) -> Iterator[Stmt]:
        """Both sides of a branch that a parameter chooses are run, and the body of such a loop."""
        for each in block:
            yield from notes(each, is_sure)
            is_known = self.knows(*each.own_exprs())
            is_loop = each.kind in ("for", "while")
            is_exact = is_known and not (is_loop and self._may_jump(each.body))
            body, otherwise = (
                tuple(self._kept(it, notes, is_sure and is_exact))
                for it in (each.body, each.otherwise)
            )
            body = _without_jumps(body) if is_loop and not is_exact else body
            if each.kind == "profile" or (each.kind in _CONTROL and not is_known):
                yield from (Stmt("block", body=it) for it in (body, otherwise))
            elif each.kind in _CONTROL or each.name in self.known:
                yield replace(each, body=body, otherwise=otherwise)

    def _named_sizes(self, expr: Expr, given: dict[str, Op]) -> Expr:
        if not (size := self._size(expr)):
            return replace(expr, args=tuple(self._named_sizes(it, given) for it in expr.args))
        given[name := f"{expr.name}_of_{expr.args[0].name}__"] = size
        return editing.variable(name)

    def _run(self, result: str, notes: Notes, extra: dict[str, Op]) -> Op:
        given = self._given | extra
        kept = editing.rewritten(
            list(self._kept([self.statement], notes, True)),
            lambda it: editing.with_exprs(it, lambda expr: self._named_sizes(expr, given)),
        )
        return lists.left_by(self._scope.builder, _needed(kept, result), result, given)

    def left(self) -> dict[str, Op]:
        """Afterwards, in each variable that it assigns and that the data decide."""
        return {it: self._run(it, lambda *_: (), {}) for it in self.assigned if it in self.known}

    def noted(self, notes: Notes, **extra: Op) -> Op:
        """The list that the statements of `lists.note` make."""
        return self._run(lists.NOTED, notes, extra)

    def recalled(self, nest: Nest, names: Sequence[str], number: Expr) -> Iterator[Stmt]:
        """Declares the counters and these integers, as they are when that pass begins."""
        first = nest.loops[0].exprs[0]
        if is_plain := len(nest.loops) == 1 and not first.names & set(self.assigned):
            before = editing.integers("Minus__", first, editing.literal(1))
            yield Stmt("declare", nest.loops[0].name, editing.integers("Plus__", before, number))
        for name in [*(each.name for each in nest.loops[is_plain:]), *names]:
            yield Stmt("declare", name, self.in_pass(nest.body, name, number))

    def in_pass(self, body: Sequence[Stmt], name: str, number: Expr) -> Expr:
        """An integer, as the pass of this body with that number begins."""
        note = lists.note(editing.variable(name))
        values = self.noted(lambda statement, _: [note] * (statement is body[0]))
        return editing.element(self._scope.bind(values), number)


def _without_jumps(block: Sequence[Stmt]) -> tuple[Stmt, ...]:
    return tuple(
        replace(each, body=_without_jumps(each.body), otherwise=_without_jumps(each.otherwise))
        if each.kind in ("if", "block")
        else each
        for each in block
        if each.kind not in ("break", "continue")
    )


def _needed(block: Sequence[Stmt], result: str) -> tuple[Stmt, ...]:
    names = {result}

    def pruned(own: Sequence[Stmt]) -> Iterator[Stmt]:
        for each in own:
            body, otherwise = tuple(pruned(each.body)), tuple(pruned(each.otherwise))
            inside = tree.statements((*body, *otherwise))
            is_used = each.name in names or each.kind in ("break", "continue")
            if each.kind in ("for", "while"):
                is_used = any(it.kind not in _CONTROL for it in inside)
            if is_used or (each.kind in ("if", "block") and (body or otherwise)):
                yield replace(each, body=body, otherwise=otherwise)

    while not (read := tree.read_in(kept := tuple(pruned(block)))) <= names:
        names |= read
    return kept
