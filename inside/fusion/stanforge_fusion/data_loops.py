"""A function's loop that makes integers from the data alone, such as a list of some of the rows.

Its passes may depend on each other, because the host runs it, and only once.
"""

from collections.abc import Sequence
from dataclasses import replace

from . import tree
from .items import on_host, unset
from .scope import Scope, Variable
from .tree import INT, Expr, Stmt, Type


class _NotDataError(Exception):
    pass


def _step(name: str, *args: Expr) -> Expr:
    return Expr("step", name, args, fixed=True)


def _fixed(host: Expr | None) -> Expr:
    if not (host and host.is_known_early):
        raise _NotDataError
    return host


def _local(scope: Scope, name: str, kind: Type) -> Expr:
    """Its new name hides none of the model's variables, which the function's arguments are."""
    if kind.base != "int":
        raise _NotDataError
    variable = Expr("variable", f"{name}_step__", type=kind, fixed=True)
    scope.variables[name] = Variable(on_host(variable))
    return variable


def _block(scope: Scope, block: Sequence[Stmt]) -> Expr:
    return _step("block", *(_statement(scope, each) for each in block))


def _statement(scope: Scope, statement: Stmt) -> Expr:
    kind, name = statement.kind, statement.name
    exprs = [_fixed(scope.for_host(each)) for each in statement.own_exprs()]
    match kind:
        case "declare" if statement.type == INT:
            return _step(
                kind, _local(scope, name, INT), *exprs or [_fixed(unset(integer=True).host)]
            )
        case "assign":
            return _step(kind, _fixed(scope.for_host(Expr("variable", name))), *exprs)
        case "for":
            return _step(kind, _local(scope, name, INT), *exprs, _block(scope, statement.body))
        case "if" | "block":
            return _step(
                kind, *exprs, _block(scope, statement.body), _block(scope, statement.otherwise)
            )
        case "break" | "continue":
            return _step(kind)
    raise _NotDataError


def results(scope: Scope, loop: Stmt) -> dict[str, Expr]:
    """For each variable that it assigns, the value that it leaves. Empty for any other loop."""
    inner, declarations = replace(scope, variables=dict(scope.variables)), {}
    try:
        for name in tree.assigned_in([loop]):
            first = _fixed(scope.for_host(Expr("variable", name)))
            declarations[name] = _step("declare", _local(inner, name, first.type), first)
        steps = (*declarations.values(), _statement(inner, loop))
    except _NotDataError:
        return {}
    return {
        name: replace(_step("result", each.args[0], *steps), type=each.args[0].type)
        for name, each in declarations.items()
    }
