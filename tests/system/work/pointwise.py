"""psis_loo() and pointwise_log_lik() over more rows than one block, against NumPy and ArviZ."""

import os

import arviz as az
import numpy as np
from cmdstanpy import CmdStanModel
from stanforge import pointwise_log_lik, psis_loo

ROWS, CHAINS, DRAWS = 4111, 2, 4608  # ArviZ rounds a tail of 3 sqrt(draws) down, and loo up
random = np.random.default_rng(1)
x, g = random.normal(size=ROWS), random.integers(1, 6, ROWS)
data = {"N": ROWS, "x": x, "g": g, "y": x + random.standard_t(4, ROWS)}
model = CmdStanModel(stan_file="line.stan", cpp_options={"STAN_OPENCL": True})
few = {name: it[:50] if np.ndim(it) else 50 for name, it in data.items()}
fit = model.sample(few, CHAINS, seed=1, iter_warmup=100, iter_sampling=DRAWS, show_progress=False)

b, s, u = (fit.stan_variable(name).reshape(CHAINS, DRAWS, -1) for name in ("b", "s", "u"))
some = slice(None, None, 37)
gaps = (data["y"][some] - b * x[some] - u[..., g[some] - 1]) / s
expected = -0.5 * gaps**2 - np.log(s * np.sqrt(2 * np.pi))
theirs = az.loo(
    az.from_dict({"posterior": {"b": b}, "log_likelihood": {"y": expected}}),
    pointwise=True,
    reff=1,
)

for limit in ("0", "1000000"):  # by one kernel, and by way of a file
    os.environ["STANFORGE_HOST_LIMIT"] = limit
    np.testing.assert_allclose(pointwise_log_lik(model, fit, data)[..., some], expected, 1e-10)
    ours = psis_loo(model, fit, data, r_eff=False)
    np.testing.assert_allclose(ours.elpd_i[some], theirs.elpd_i, atol=1e-6)
    np.testing.assert_allclose(ours.pareto_k[some], theirs.pareto_k, atol=1e-6)
assert type(ours) is type(theirs) and f"{ROWS} observations" in str(ours)
worse = psis_loo(model, fit, data | {"x": -x})
assert list(az.compare({"worse": worse, "right": ours}).index) == ["right", "worse"]
az.plot_khat(ours, backend="none")
