"""A function's loop that makes integers from the data alone, such as a list of some of the rows.

Its passes may depend on each other, because the host runs it, and only once.
"""

from ..front import tree
from ..front.tree import INT, Expr, Stmt
from ..ir.ops import Host, Op
from ..library import values
from . import host
from .scope import Scope

_KINDS = ("declare", "assign", "for", "while", "if", "block", "break", "continue")


def _is_plain(scope: Scope, loop: Stmt) -> bool:
    return all(
        each.kind in _KINDS and (each.kind != "declare" or each.type == INT)
        for each in tree.statements([loop])
    ) and all(
        each.kind in ("variable", "literal", "promotion")
        or (host.is_callable(scope.lowering.model, each) and not each.propto)
        for each in tree.expressions([loop])
    )


def results(scope: Scope, loop: Stmt) -> dict[str, Op]:
    """For each variable that it assigns, the value that it leaves. Empty for any other loop."""
    own = {each.name for each in tree.statements([loop]) if each.kind in ("declare", "for")}
    assigned, given = tree.assigned_in([loop]), {}
    for name in sorted({*assigned, *tree.read_in([loop])} - own):
        found = scope.for_host(Expr("variable", name))
        if not (found and found.is_fixed) or (name in assigned and found.type != "int"):
            return {}
        given[name] = found

    def result(name: str) -> Op:
        head = Expr("loop", name, type=values.head_of(given[name]).type)
        return scope.builder.host(Host(head, statement=loop, names=tuple(given)), *given.values())

    return {name: result(name) for name in assigned} if _is_plain(scope, loop) else {}
