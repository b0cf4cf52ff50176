"""What kind of call an expression is, and where stanc runs it."""

import re
from dataclasses import replace

from provision.explain.expressions import DEVICE_COPY, as_written
from stanforge_fusion.tree import Expr
from stanforge_inside.device_calls import ROUTED

PARALLEL = ("reduce_sum", "reduce_sum_static", "map_rect")

_DENSITY = re.compile(r"_lu?p[dm]f$")
_CDF = re.compile(r"_(l|lc)?cdf$")


def is_density(call: Expr) -> bool:
    return call.kind in ("builtin", "user") and bool(_DENSITY.search(call.name))


def is_distribution(call: Expr) -> bool:
    return is_density(call) or (call.kind in ("builtin", "user") and bool(_CDF.search(call.name)))


def is_constant(call: Expr) -> bool:
    """A `~` statement on data alone, which adds nothing and only checks its arguments."""
    return call.propto and not any(arg.autodiff for arg in call.args)


def resident(call: Expr) -> list[Expr]:
    """The arguments that go to the device once."""
    kept = (arg for arg in call.args if arg.kind == "variable" and arg.name.endswith(DEVICE_COPY))
    return list(map(as_written, kept))


def offloaded(call: Expr) -> bool:
    sends = is_density(call) and (resident(call) or any(a.calls("to_matrix_cl") for a in call.args))
    return bool(sends) and not is_constant(call)


def copied(call: Expr, data: bool) -> list[Expr]:
    """The arguments that go to the device on every evaluation."""
    args = call.args if offloaded(call) else ()
    return [as_written(arg) for arg in args if arg.calls("to_matrix_cl") and arg.autodiff != data]


def beside_row_compiler(expr: Expr) -> Expr:
    """There, most GLMs reach the device only if they are fused, whatever stanc would do."""
    args = tuple(map(beside_row_compiler, expr.args))
    if is_density(expr) and not ROUTED.fullmatch(expr.name):
        args = tuple(it.args[0] if it.calls("to_matrix_cl") else it for it in args)
        args = tuple(replace(it, name=it.name.removesuffix(DEVICE_COPY)) for it in args)
    return replace(expr, args=args)
