"""Functions that the kernels' functions.cl sums as a series, with all their derivatives at once."""

from collections.abc import Sequence

from ..front.tree import Expr
from ..ir.builder import Builder
from ..ir.declines import Reason
from ..ir.ops import Index
from . import arithmetic, terms, values
from .arithmetic import apply
from .containers import function
from .values import Value

# The function of functions.cl, and whether it gives the logarithm of Stan's.
_BESSEL = {
    "bessel_first_kind": ("bessel_j", False),
    "bessel_second_kind": ("bessel_y", False),
    "log_modified_bessel_first_kind": ("log_bessel_i", False),
    "modified_bessel_first_kind": ("log_bessel_i", True),
    "modified_bessel_second_kind": ("log_bessel_k", True),
}


@function(*_BESSEL)
def _bessel(builder: Builder, call: Expr, *given: Value) -> Value:
    own, is_logarithm = _BESSEL[call.name]

    def element(index: Index) -> Value:
        order, z = (values.at(builder, each, *index) for each in given)
        order = apply(builder, "abs", order, integer=True) if is_logarithm else order
        passed = [builder.real(order.op), builder.real(z.op)]
        found = Value(terms.from_row(builder, own, passed, passed).op, order.var or z.var)
        return apply(builder, "exp", found) if is_logarithm else found

    shape = arithmetic.common_shape(builder, [each.shape for each in given])
    if not (shape or builder.in_kernel):
        raise Reason.OUTSIDE_ROWS(call.name)
    return values.each_index(builder, shape, element) if shape else element(())


def wiener(builder: Builder, given: Sequence[Value], propto: bool) -> Value:
    if len(given) != 5:
        raise Reason.NO_KERNEL_FOR("wiener_lpdf", "variation between trials")

    def row(*args: Value) -> Value:
        y, boundary, delay, bias, drift = args
        values.check(builder, "x > 0", terms.finite(builder, delay))
        passed = [apply(builder, "Minus__", y, delay).op]
        passed += [terms.finite(builder, each) for each in (boundary, bias, drift)]
        found = terms.from_row(builder, "wiener_lpdf", passed, passed)
        return terms.kept(builder, found, args, propto)

    return terms.by_elements(builder, "", given, row)
