"""Microseconds a gradient in NumPyro, in double precision. Prints a line of JSON for each model.

It times both layouts of the predictors, and reports the faster. The peak memory is that of this
process so far.
"""

import resource
import statistics
import time
from typing import Any

import jax
import numpyro

from .cases import CASES
from .numpyro_density import Density
from .numpyro_models import LAYOUTS
from .options import design_of, make_parser
from .report import report, summary
from .simulation import simulate

BATCHES = 5
ROWS_A_BATCH = 10**8


def microseconds_a_gradient(density: Density, gradients: int) -> list[float]:
    """In a compiled loop, as its sampler has them, so that Python's dispatch is not counted."""

    def descend(point: Any, arrays: Any) -> Any:
        def step(_: int, at: Any) -> Any:
            slope = jax.grad(density.energy)(at, arrays)
            return jax.tree.map(lambda value, by: value - 1e-9 * by, at, slope)

        return jax.lax.fori_loop(0, gradients, step, point)

    compiled = jax.jit(descend)
    batches = []
    for _ in range(1 + BATCHES):
        started = time.perf_counter()
        jax.block_until_ready(compiled(density.start, density.arrays))
        batches.append(1e6 * (time.perf_counter() - started) / gradients)
    return batches[1:]  # the first one compiles


def main() -> None:
    given = make_parser(__doc__).parse_args()
    design = design_of(given)
    sample = simulate(design)
    gradients = min(2000, max(20, ROWS_A_BATCH // design.rows))
    versions = {"device": jax.devices()[0].device_kind, "numpyro": numpyro.__version__}
    for model in given.models:
        case = CASES[model](sample)
        timings = {
            layout: microseconds_a_gradient(Density(model, case, layout), gradients)
            for layout in LAYOUTS
        }
        best = min(timings, key=lambda layout: statistics.median(timings[layout]))
        result = summary(timings[best], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        report(model, "numpyro", design, result | {"layout": best} | versions)


if __name__ == "__main__":
    main()
