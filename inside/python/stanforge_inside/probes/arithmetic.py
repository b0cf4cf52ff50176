"""OpenCL's maths functions, against the C library's, which Stan uses on the CPU."""

import ctypes
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..answers import FunctionError

# Those that our kernels call, by their count of arguments.
_NAMES = {
    1: "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor "
    "lgamma log log10 log1p log2 rint round sin sinh sqrt tan tanh tgamma trunc",
    2: "atan2 fdim fmax fmin fmod hypot pow",
    3: "fma",
}
FUNCTIONS = {name: count for count, names in _NAMES.items() for name in names.split()}
_EDGES = (0, 5e-324, 1e-300, 1e-17, 0.1, 0.5 - 2**-54, 0.5, 1 - 2**-53, 1, 1 + 2**-52, 2, 2.5, 3)
_LARGE = (26.5, 171.5, 709.5, 710.25, 745, 2**52 + 1, 1e22, 1e300, np.inf, np.nan)
POINTS = 4096


def arguments() -> NDArray[np.float64]:
    """Three rows. Every pair of edges is there, and then numbers of every size."""
    random = np.random.default_rng(1)
    edges = np.outer([1, -1], _EDGES + _LARGE).ravel()
    powers = random.uniform(-1, 1, (3, POINTS)) * random.choice([1, 3, 20, 300], POINTS)
    found: NDArray[np.float64] = 10**powers * random.choice([1, 1, -1], (3, POINTS))
    found[:2, : edges.size**2] = np.reshape(np.meshgrid(edges, edges), (2, -1))
    return found


def _in_c(name: str) -> Callable[..., float]:
    kind = ctypes.CFUNCTYPE(*[ctypes.c_double] * (1 + FUNCTIONS[name]))
    return kind((name, ctypes.CDLL("libm.so.6")))


def worst_result(name: str, found: NDArray[np.float64]) -> FunctionError:
    """`found` is what the function gave for arguments()."""
    given = arguments()[: FUNCTIONS[name]]
    wanted = np.array(list(map(_in_c(name), *given.tolist())))
    # OpenCL asks no relative accuracy of lgamma, which has zeros, nor of what underflows.
    scale = np.maximum(np.abs(wanted), 1 if name == "lgamma" else 1e-290)
    with np.errstate(all="ignore"):
        errors = np.nan_to_num(np.abs(found - wanted) / scale, nan=1, posinf=1)
    errors[(found == wanted) | (np.isnan(found) & np.isnan(wanted))] = 0
    at = errors.argmax()
    call = f"{name}({', '.join(map(repr, given[:, at].tolist()))})"
    return FunctionError(f"{call} gives {found[at]}, and not {wanted[at]}", float(errors[at]))
