"""The reference model in NumPyro, in double precision. Prints JSON.

It needs JAX and NumPyro, and PYTHONPATH=inside/python.
"""

import json
import time
from typing import Any

import jax
import numpy as np
import numpyro
from numpyro import distributions, infer

from stanforge_inside.probes.simulation import bench_data

ROWS, COLUMNS = 250_003, 20
GRADIENTS = 2000


def model(x: Any, y: Any) -> None:
    alpha = numpyro.sample("alpha", distributions.Normal())
    beta = numpyro.sample("beta", distributions.Normal().expand([x.shape[1]]))
    numpyro.sample("y", distributions.Bernoulli(logits=alpha + x @ beta), obs=y)


def simulate(rows: int) -> tuple[Any, Any]:
    x, y = bench_data(rows, COLUMNS)
    return jax.device_put(x), jax.device_put(y)


def microseconds_a_gradient(rows: int) -> float:
    """In a compiled loop, as its sampler has them, so that Python's dispatch is not counted."""

    def descend(point: Any, data: Any) -> Any:
        def step(_: int, at: Any) -> Any:
            slope = jax.grad(lambda it: infer.util.potential_energy(model, data, {}, it))(at)
            return jax.tree.map(lambda value, by: value - 1e-9 * by, at, slope)

        return jax.lax.fori_loop(0, GRADIENTS, step, point)

    compiled = jax.jit(descend)
    arguments = {"alpha": np.float64(0.5), "beta": np.full(COLUMNS, 0.1)}, simulate(rows)
    jax.block_until_ready(compiled(*arguments))
    started = time.perf_counter()
    jax.block_until_ready(compiled(*arguments))
    return 1e6 * (time.perf_counter() - started) / GRADIENTS


if __name__ == "__main__":
    numpyro.enable_x64()
    found = {
        "device": jax.devices()[0].device_kind,
        "numpyro": numpyro.__version__,
        "us_per_gradient": [microseconds_a_gradient(ROWS) for _ in range(3)],
    }
    print(json.dumps(found))
