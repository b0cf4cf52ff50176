"""The five models in NumPyro, with the parameters and priors of programs.R, written for speed.

Each likelihood is in closed form, without its constants. Terms of data alone are computed once,
and terms of scalars alone once a gradient.
"""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import numpyro
from jax import numpy as jnp
from jax.nn import softplus
from jax.scipy.special import gammaln
from numpyro import distributions
from numpyro.distributions import constraints

from .cases import Variables

LAYOUTS = ("rows", "columns")
"""What is contiguous in the matrix of predictors. Which is faster depends on the device."""


def prepare(model: str, data: Variables, layout: str) -> Variables:
    """From the Stan program's data, what the model of that name reads, on the device."""
    y, x = data["Y"], data["X"][:, -data["Kc"] :]
    centred = x - x.mean(axis=0)
    arrays = {
        layout: np.ascontiguousarray(centred if layout == "rows" else centred.T),
        "g": (data["J_1"] - 1).astype(np.int32),
    }
    match model:
        case "crossed":
            h = (data["J_2"] - 1).astype(np.int32)
            arrays |= {"sign": (2 * y - 1).astype(np.int8), "x1": data["Z_1_2"], "h": h}
        case "zinb":
            counts, tally = np.unique(y[y > 0], return_counts=True)
            arrays |= {"y": y.astype(np.int32), "x1": centred[:, 0]}
            arrays |= {"counts": counts, "tally": tally}
        case "ordinal":
            tally = np.bincount(y - 1, minlength=data["nthres"] + 1)
            arrays |= {"y": (y - 1).astype(np.int8), "tally": tally}
        case "student":
            arrays |= {"y": y, "x1": centred[:, 0], "weights": data["weights"]}
            arrays |= {"total_weight": data["weights"].sum()}
        case "weibull":
            arrays |= {"log_y": np.log(y), "event": data["cens"] == 0}
    sizes = {name: data[name] for name in ("Kc", "N_1", "N_2", "nthres") if name in data}
    return {"arrays": jax.device_put(arrays), "sizes": sizes}


def _flat(name: str, *shape: int, support: Any = constraints.real) -> Any:
    return numpyro.sample(name, distributions.ImproperUniform(support, (), shape))


def _student_t(location: float = 0) -> Any:
    return distributions.StudentT(3, location, 2.5)


def _slopes(arrays: Variables, sizes: Variables) -> Any:
    b = _flat("b", sizes["Kc"])
    return arrays["rows"] @ b if "rows" in arrays else b @ arrays["columns"]


def _scaled(factor: int, terms: int, sizes: Variables) -> tuple[Any, Any]:
    """The standard deviations and standardised effects of a grouping factor."""
    half = distributions.FoldedDistribution(_student_t())
    standard = distributions.Normal().expand([terms, sizes[f"N_{factor}"]])
    sd = numpyro.sample(f"sd_{factor}", half.expand([terms]))
    return sd, numpyro.sample(f"z_{factor}", standard)


def gather(effects: Any, levels: Any) -> Any:
    return effects.at[levels].get(mode="promise_in_bounds", wrap_negative_indices=False)


def apart(predictor: Any) -> Any:
    """Without this, XLA can fuse the density into the sums by level, and be many times slower."""
    return jax.lax.optimization_barrier(predictor)


def _predictor(arrays: Variables, sizes: Variables) -> Any:
    """The slopes and `(1 | g)`."""
    sd, z = _scaled(1, 1, sizes)
    return _slopes(arrays, sizes) + gather(sd[0] * z[0], arrays["g"])


def crossed(arrays: Variables, sizes: Variables) -> None:
    (sd_1, z_1), (sd_2, z_2) = _scaled(1, 2, sizes), _scaled(2, 1, sizes)
    cholesky = numpyro.sample("L_1", distributions.LKJCholesky(2, 1.0))
    of_g = gather(((sd_1[:, None] * cholesky) @ z_1).T, arrays["g"])
    mu = numpyro.sample("Intercept", _student_t()) + _slopes(arrays, sizes)
    mu += of_g[:, 0] + of_g[:, 1] * arrays["x1"] + gather(sd_2[0] * z_2[0], arrays["h"])
    numpyro.factor("Y", -softplus(-arrays["sign"] * mu).sum())


def zinb(arrays: Variables, sizes: Variables) -> None:
    y = arrays["y"]
    mu = numpyro.sample("Intercept", _student_t(-2.3)) + _predictor(arrays, sizes)
    shape = numpyro.sample("shape", distributions.InverseGamma(0.4, 0.3))
    zi = numpyro.sample("Intercept_zi", distributions.Logistic(0, 1))
    zi += _flat("b_zi", 1)[0] * arrays["x1"]
    log_odds = mu - jnp.log(shape)
    kernel = y * log_odds - (y + shape) * softplus(log_odds)
    rows = jnp.where(y == 0, jnp.logaddexp(zi, kernel), kernel) - softplus(zi)
    gammas = arrays["tally"] * (gammaln(arrays["counts"] + shape) - gammaln(shape))
    numpyro.factor("Y", rows.sum() + gammas.sum())


def ordinal(arrays: Variables, sizes: Variables) -> None:
    y, last = arrays["y"], sizes["nthres"]
    cuts = _flat("Intercept", last, support=constraints.ordered_vector)
    numpyro.factor("thresholds", _student_t().log_prob(cuts).sum())
    mu = _predictor(arrays, sizes)
    # The derivative of cuts[y] would be an atomic addition by every row to one of four numbers.
    upper = sum(jnp.where(y == k, cuts[k], 0) for k in range(last))
    lower = sum(jnp.where(y == k + 1, cuts[k], 0) for k in range(last))
    rows = jnp.where(y < last, softplus(mu - upper), 0) + jnp.where(y > 0, softplus(lower - mu), 0)
    gaps = arrays["tally"][1:-1] * jnp.log(-jnp.expm1(-jnp.diff(cuts)))
    numpyro.factor("Y", gaps.sum() - rows.sum())


def student(arrays: Variables, sizes: Variables) -> None:
    mu = numpyro.sample("Intercept", _student_t(-0.1)) + apart(_predictor(arrays, sizes))
    log_sigma = numpyro.sample("Intercept_sigma", _student_t())
    log_sigma += _flat("b_sigma", 1)[0] * arrays["x1"]
    nu = _flat("nu", support=constraints.greater_than(1.0))
    numpyro.factor("degrees", distributions.Gamma(2, 0.1).log_prob(nu))
    residual = (arrays["y"] - mu) * jnp.exp(-log_sigma)
    rows = arrays["weights"] * (log_sigma + (nu + 1) / 2 * jnp.log1p(residual**2 * (1 / nu)))
    each = gammaln((nu + 1) / 2) - gammaln(nu / 2) - jnp.log(nu) / 2
    numpyro.factor("Y", arrays["total_weight"] * each - rows.sum())


def weibull(arrays: Variables, sizes: Variables) -> None:
    mu = numpyro.sample("Intercept", _student_t(-0.3)) + apart(_predictor(arrays, sizes))
    shape = numpyro.sample("shape", distributions.Gamma(0.01, 0.01))
    log_hazard = shape * (arrays["log_y"] - mu + gammaln(1 + 1 / shape))
    rows = jnp.where(arrays["event"], jnp.log(shape) + log_hazard, 0) - jnp.exp(log_hazard)
    numpyro.factor("Y", rows.sum())


MODELS: dict[str, Callable[[Variables, Variables], None]] = {
    it.__name__: it for it in (crossed, zinb, ordinal, student, weibull)
}
