"""A NumPyro model's density on the unconstrained scale, as its sampler sees it."""

from typing import Any

import jax
import numpyro
from jax import numpy as jnp
from numpyro import infer

from .cases import Case, Variables
from .numpyro_models import MODELS, prepare


class Density:
    """The arrays are an argument of `energy`, so that XLA does not compile them as constants."""

    def __init__(self, model: str, case: Case, layout: str) -> None:
        numpyro.enable_x64()
        numpyro.enable_validation(False)
        prepared = prepare(model, case.data, layout)
        self._model, self._sizes, self.arrays = MODELS[model], prepared["sizes"], prepared["arrays"]
        start = {name: jnp.asarray(value, jnp.float64) for name, value in case.start.items()}
        self.start = jax.jit(self._unconstrain)(start, self.arrays)

    def _unconstrain(self, point: Variables, arrays: Variables) -> Any:
        return infer.util.unconstrain_fn(self._model, (arrays, self._sizes), {}, point)

    def energy(self, point: Variables, arrays: Variables) -> Any:
        return infer.util.potential_energy(self._model, (arrays, self._sizes), {}, point)
