"""Makes and changes pieces of the tree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from .tree import INT, Expr, Stmt, Type

LIST = Type("int", 1)
EVERY = Expr("range", type=LIST)


def literal(number: int) -> Expr:
    return Expr("literal", str(number))


def variable(name: str, kind: Type = INT) -> Expr:
    return Expr("variable", name, type=kind)


def element(name: str, index: Expr) -> Expr:
    """Of a list of integers."""
    return Expr("indexed", args=(variable(name, LIST), index))


def integers(operator: str, *args: Expr) -> Expr:
    return Expr("builtin", operator, args)


def counting(name: str, count: Expr, body: Sequence[Stmt]) -> Stmt:
    return Stmt("for", name, exprs=(literal(1), count), body=tuple(body))


def indices_of(expr: Expr) -> tuple[Expr, tuple[Expr, ...]]:
    """What is indexed, and by what. It takes x[i][j] as x[i, j]."""
    if expr.kind != "indexed":
        return expr, ()
    whole, earlier = indices_of(expr.args[0])
    if any(each.type != INT for each in earlier):
        return expr.args[0], expr.args[1:]
    return whole, (*earlier, *expr.args[1:])


def rewritten(block: Sequence[Stmt], change: Callable[[Stmt], Stmt]) -> tuple[Stmt, ...]:
    """Each statement is changed after those inside it."""
    return tuple(
        change(
            replace(it, body=rewritten(it.body, change), otherwise=rewritten(it.otherwise, change))
        )
        for it in block
    )


def with_exprs(statement: Stmt, change: Callable[[Expr], Expr]) -> Stmt:
    value = statement.value and change(statement.value)
    return replace(statement, exprs=tuple(map(change, statement.exprs)), value=value)


def without_autodiff(block: Sequence[Stmt]) -> tuple[Stmt, ...]:
    def plain(expr: Expr) -> Expr:
        return replace(expr, args=tuple(map(plain, expr.args)), autodiff=False)

    return rewritten(block, lambda it: replace(with_exprs(it, plain), autodiff=False))


def renamed(block: Sequence[Stmt], names: Mapping[str, str]) -> tuple[Stmt, ...]:
    def in_expr(expr: Expr) -> Expr:
        if expr.names.isdisjoint(names):
            return expr
        name = names[expr.name] if expr.kind == "variable" else expr.name
        return replace(expr, name=name, args=tuple(map(in_expr, expr.args)))

    return rewritten(
        block, lambda it: replace(with_exprs(it, in_expr), name=names.get(it.name, it.name))
    )
