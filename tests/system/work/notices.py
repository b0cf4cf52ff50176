"""Names each call on stderr, and makes it. For test_notices.py."""

import sys
from functools import partial

import cmdstanpy

DATA, POINT = "data.json", {"alpha": 0, "beta": [0]}

model = cmdstanpy.CmdStanModel(stan_file="logistic.stan")
sample = partial(model.sample, DATA, chains=3, iter_sampling=10)
fits = []
for name, call in {
    "sample": lambda: fits.append(sample()),
    "no bars": partial(sample, show_progress=False, parallel_chains=1),
    "optimize": partial(model.optimize, DATA),
    "laplace": partial(model.laplace_sample, DATA),
    "variational": partial(model.variational, DATA, seed=1, require_converged=False),
    "pathfinder": partial(model.pathfinder, DATA),
    "generate_quantities": lambda: model.generate_quantities(DATA, fits[0]),
    "diagnose": partial(model.diagnose, POINT, DATA),
    "log_prob": partial(model.log_prob, POINT, DATA),
}.items():
    print(f"\ncall: {name}", file=sys.stderr)
    call()
