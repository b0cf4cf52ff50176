"""The device's own maths functions, against the C library's, which Stan uses on the CPU."""

import ctypes
from collections.abc import Callable
from pathlib import Path
from string import Template

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from ..answers import FunctionError
from .opencl import first_device

# Those that our kernels call, by their count of arguments.
FUNCTIONS = {
    1: "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor "
    "lgamma log log10 log1p log2 rint round sin sinh sqrt tan tanh tgamma trunc",
    2: "atan2 fdim fmax fmin fmod hypot pow",
    3: "fma",
}
_EDGES = (0, 5e-324, 1e-300, 1e-17, 0.1, 0.5 - 2**-54, 0.5, 1 - 2**-53, 1, 1 + 2**-52, 2, 2.5, 3)
_LARGE = (26.5, 171.5, 709.5, 710.25, 745, 2**52 + 1, 1e22, 1e300, np.inf, np.nan)
_POINTS = 4096


def _arguments() -> NDArray[np.float64]:
    """Three rows. Every pair of edges is there, and then numbers of every size."""
    random = np.random.default_rng(1)
    edges = np.outer([1, -1], _EDGES + _LARGE).ravel()
    powers = random.uniform(-1, 1, (3, _POINTS)) * random.choice([1, 3, 20, 300], _POINTS)
    found: NDArray[np.float64] = 10**powers * random.choice([1, 1, -1], (3, _POINTS))
    found[:2, : edges.size**2] = np.reshape(np.meshgrid(edges, edges), (2, -1))
    return found


def _in_c(name: str, count: int) -> Callable[..., float]:
    kind = ctypes.CFUNCTYPE(*[ctypes.c_double] * (1 + count))
    return kind((name, ctypes.CDLL("libm.so.6")))


def _worst(name: str, arguments: NDArray[np.float64], found: NDArray[np.float64]) -> FunctionError:
    wanted = np.array(list(map(_in_c(name, len(arguments)), *arguments.tolist())))
    # OpenCL asks no relative accuracy of lgamma, which has zeros, nor of what underflows.
    scale = np.maximum(np.abs(wanted), 1 if name == "lgamma" else 1e-290)
    with np.errstate(invalid="ignore"):
        errors = np.nan_to_num(np.abs(found - wanted) / scale, nan=1, posinf=1)
    errors[(found == wanted) | (np.isnan(found) & np.isnan(wanted))] = 0
    at = errors.argmax()
    call = f"{name}({', '.join(map(repr, arguments[:, at].tolist()))})"
    return FunctionError(f"{call} gives {found[at]}, and not {wanted[at]}", float(errors[at]))


def functions() -> list[FunctionError]:
    """Each function's worst result."""
    counts = {name: count for count, names in FUNCTIONS.items() for name in names.split()}
    calls = [f"GIVE({name}({', '.join('xyz'[:count])}));" for name, count in counts.items()]
    source = Template(Path("functions.cl").read_text()).substitute(calls="\n".join(calls))
    arguments, found = _arguments(), np.empty((len(counts), _POINTS))
    context = cl.Context([first_device()])
    queue = cl.CommandQueue(context)
    given = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=arguments)
    results = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, found.nbytes)
    program = cl.Program(context, source).build(cache_dir=False)
    program.functions(queue, (_POINTS,), (1,), given, results)
    cl.enqueue_copy(queue, found, results)
    return [
        _worst(name, arguments[:count], row)
        for (name, count), row in zip(counts.items(), found, strict=True)
    ]
