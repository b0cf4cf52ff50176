"""A logistic regression with cmdstanpy, on the device and then on the CPU.

Usage: python logistic.py [ROWS] [ITERATIONS]
"""

import sys
import time

import numpy as np
from cmdstanpy import CmdStanModel

n = int(sys.argv[1]) if len(sys.argv) > 1 else 250_000
iterations = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
k = 20

random = np.random.default_rng(1)
X = random.standard_normal((n, k))
y = random.logistic(size=n) < 1 + 3 * X[:, 0] - 2 * X[:, 1]
data = {"n": n, "k": k, "X": X, "y": y.astype(int)}

models = {
    "device": CmdStanModel(stan_file="logistic.stan", cpp_options={"STAN_OPENCL": True}),
    "cpu": CmdStanModel(stan_file="logistic.stan"),
}

for name, model in models.items():
    started = time.monotonic()
    fit = model.sample(
        data, seed=1, iter_warmup=iterations, iter_sampling=iterations, show_progress=False
    )
    print(f"{name} took {time.monotonic() - started:.0f} s")
    summary = fit.draws_pd(["alpha", "beta"]).agg(["mean", "std"]).T.rename(columns={"std": "sd"})
    print(summary.head(3))
    summary.to_csv(f"summary-{name}.csv", index_label="variable")
