"""Expressions as Stan's own code would compute them, on the host."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..front.tree import Expr, Model
from ..ir import ops
from ..ir.builder import Builder
from ..ir.ops import Host, Op
from ..library import arithmetic, values
from ..library.values import Value

TOUCHES_TARGET = re.compile(r"target|get_lp|.*_(lp|jacobian|constrain|unconstrain)")
_KINDS = ("builtin", "user", "indexed", "range", "ternary", "and", "or")
_INTERNAL = ("FnMakeArray", "FnMakeRowVec", "FnLength", "FnNegInf")


def arguments(expr: Expr) -> tuple[Expr, ...]:
    """stanc's back end does not promote the scalars of an operator to autodiff variables."""
    is_operator = expr.kind == "builtin" and expr.name.endswith("__")
    if not is_operator or any(each.type.rank for each in expr.args):
        return expr.args
    return tuple(replace(it, autodiff=False) if it.kind == "promotion" else it for it in expr.args)


def literal(expr: Expr) -> Op:
    return (ops.integer if expr.type.base == "int" else ops.real)(float(expr.name))


def is_random(expr: Expr) -> bool:
    return expr.kind in ("builtin", "user") and expr.name.endswith("_rng")


def is_callable(model: Model, expr: Expr) -> bool:
    """Whether the host may compute this node at another time than Stan would, or twice."""
    return can_be_written(model, expr) and not is_random(expr)


def can_be_written(model: Model, expr: Expr) -> bool:
    if not expr.type.is_numeric or not (expr.kind in _KINDS or expr.calls(*_INTERNAL)):
        return False
    reached = model.reached([replace(expr, args=())]) if expr.kind in ("builtin", "user") else ()
    return not any(
        TOUCHES_TARGET.fullmatch(each.name) or each.calls("FnPrint")
        for each in reached
        if each.kind != "variable"
    )


def composed(builder: Builder, expr: Expr, args: Sequence[Op], propto: bool) -> Op:
    """A callable expression, of other arguments."""
    is_whole = expr.type.base == "int"
    is_step = is_whole and len(args) == 2 and not any(each.rank for each in args)
    if is_step and expr.calls(*arithmetic.SAFE_INTEGER_STEPS):
        return arithmetic.apply(builder, expr.name, *map(Value, args), integer=True).op
    autodiff = not is_whole and any(values.head_of(each).autodiff for each in args)
    head = replace(expr, args=(), autodiff=autodiff, propto=expr.propto and propto)
    return builder.host(Host(head, is_fixed=not head.propto), *args)
