"""Times a twin: its gradient in JAX, and a step of four chains of NumPyro's NUTS."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from numpyro.infer.hmc import hmc

from .chains import DEPTH

_BATCH_SECONDS = 0.1


def _microseconds(run: Callable[[int], Any]) -> float:
    """For one pass of a compiled loop, so that Python's dispatch is not counted."""

    def seconds(passes: int) -> float:
        began = time.perf_counter()
        jax.block_until_ready(run(passes))
        return (time.perf_counter() - began) / passes

    seconds(1)
    passes = max(1, round(_BATCH_SECONDS / seconds(2)))
    return 1e6 * statistics.median(seconds(passes) for _ in range(3))


class Twin:
    def __init__(self, density: Callable[..., Any], data: dict[str, Any], count: int) -> None:
        jax.config.update("jax_enable_x64", True)
        arrays = {name: it for name, it in data.items() if np.ndim(it)}
        narrow = {name: it.astype("int32") for name, it in arrays.items() if it.dtype.kind == "i"}
        self._arrays, self._density = jax.device_put(arrays | narrow), density
        self._start = jax.numpy.full(count, 0.1)

    def gradient(self) -> float:
        def descend(point: Any, arrays: Any, passes: Any) -> Any:
            slope = jax.grad(self._density)
            return jax.lax.fori_loop(0, passes, lambda _, q: q + 1e-30 * slope(q, arrays), point)

        compiled = jax.jit(descend)
        return _microseconds(lambda passes: compiled(self._start, self._arrays, passes))

    def step(self, chains: int) -> float:
        """For one step of each chain: vectorised or in turn, whichever is faster."""
        return min(self._vectorised(chains), chains * self._vectorised(1))

    def _vectorised(self, chains: int) -> float:
        begin, sample = hmc(potential_fn_gen=lambda arrays: lambda q: -self._density(q, arrays))
        fixed = {"step_size": 1e-9, "adapt_step_size": False, "adapt_mass_matrix": False}

        def chain(key: Any, arrays: Any, passes: Any) -> Any:
            given = {"max_tree_depth": DEPTH, "model_args": (arrays,), "rng_key": key}
            state = begin(self._start, 0, **fixed, **given)
            return jax.lax.fori_loop(0, passes, lambda _, it: sample(it, (arrays,)), state)

        keys = jax.random.split(jax.random.PRNGKey(1), chains)
        compiled = jax.jit(jax.vmap(chain, (0, None, None)))
        steps = int(compiled(keys, self._arrays, 1).num_steps.max())
        return _microseconds(lambda passes: compiled(keys, self._arrays, passes)) / steps
