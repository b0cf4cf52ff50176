"""Chooses how a loop becomes rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..front import editing, tree
from ..front.tree import Stmt
from ..ir.declines import DeclinedError
from . import nests
from .chains import Chains
from .data_loops import Decided
from .loops import Passes, Rows
from .scope import Scope


def _with_positions(decided: Decided, names: Sequence[str]) -> nests.Nest:
    """Each pass takes a running position, or any such integer, from a list of its values."""
    loop, own = decided.statement, {each: nests.own(each) for each in names}
    done = editing.integers("Minus__", editing.variable(loop.name), loop.exprs[0])
    number = editing.integers("Plus__", done, editing.literal(1))
    recalled = (Stmt("declare", own[it], decided.in_pass(loop.body, it, number)) for it in names)
    return nests.Nest((loop,), (*recalled, *editing.renamed(loop.body, own)))


def _innermost(loop: Stmt) -> nests.Nest:
    """With the loops that are all of another's body, whatever their bounds."""
    if [each.kind for each in loop.body] != ["for"] or "break" in tree.jumps(loop.body[0].body):
        return nests.Nest((loop,), loop.body)
    inner = _innermost(loop.body[0])
    return nests.Nest((loop, *inner.loops), inner.body)


def _ways(scope: Scope, loop: Stmt, surroundings: Sequence[Stmt]) -> Iterator[Callable[[], Rows]]:
    yield from (partial(Passes, scope, each, surroundings) for each in nests.depths(loop))
    decided = Decided(scope, loop)
    integers = [it for it in decided.assigned if it in decided.known]
    in_bounds = set(integers) & tree.read_in([replace(loop, body=())])
    if integers and not in_bounds and not any(map(scope.is_container, integers)):
        yield partial(Passes, scope, _with_positions(decided, integers), surroundings)
    for each in (_innermost(loop), nests.Nest((loop,), loop.body)):
        if each.body:
            yield partial(Chains, scope, decided, each, nests.later_than(loop, surroundings))


def rows_of(scope: Scope, loop: Stmt, surroundings: Sequence[Stmt]) -> Rows:
    """As many of the nested loops as can be taken for rows."""
    for way in _ways(scope, loop, surroundings):
        try:
            with scope.builder.attempt():
                return way()
        except DeclinedError as error:
            refusal = error
    raise refusal
