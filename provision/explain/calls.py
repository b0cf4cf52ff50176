"""What kind of call an expression is, and where it runs."""

import re

from provision.explain.expressions import Expr

PARALLEL = ("reduce_sum", "reduce_sum_static", "map_rect")

_DENSITY = re.compile(r"_lu?p[dm]f$")
_CDF = re.compile(r"_(l|lc)?cdf$")


def is_density(call: Expr) -> bool:
    return call.kind in ("builtin", "user") and bool(_DENSITY.search(call.name))


def is_cdf(call: Expr) -> bool:
    return call.kind in ("builtin", "user") and bool(_CDF.search(call.name))


def is_constant(call: Expr) -> bool:
    """A `~` statement on data alone, which adds nothing and only checks its arguments."""
    return call.drops_constants and all(arg.data for arg in call.args)


def offloaded(call: Expr) -> bool:
    return is_density(call) and any(arg.on_device for arg in call.args) and not is_constant(call)


def copied(call: Expr, data: bool) -> list[Expr]:
    """The arguments that go to the device on every evaluation."""
    args = call.args if offloaded(call) else ()
    return [arg.as_written() for arg in args if arg.is_copy and arg.data == data]
