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

ROWS, COLUMNS = 250_000, 20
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


def seconds_to_fit(chains: int) -> float:
    data = simulate(ROWS)
    started = time.perf_counter()
    sampler = infer.MCMC(
        infer.NUTS(model),
        num_warmup=1000,
        num_samples=1000,
        num_chains=chains,
        chain_method="vectorized",
        progress_bar=False,
    )
    sampler.run(jax.random.key(1), *data)
    jax.block_until_ready(sampler.get_samples())
    return time.perf_counter() - started


if __name__ == "__main__":
    numpyro.enable_x64()
    found = {
        "device": jax.devices()[0].device_kind,
        "numpyro": numpyro.__version__,
        "wall_s": {chains: seconds_to_fit(chains) for chains in (4, 1)},
        "us_per_gradient": {n: microseconds_a_gradient(n) for n in (1000, 25_000, ROWS, 2_500_000)},
    }
    print(json.dumps(found))
