"""A session that waits for a line, and only then imports cmdstanpy, compiles and fits."""

import sys

print("started", flush=True)
sys.stdin.readline()

import cmdstanpy  # noqa: E402

model = cmdstanpy.CmdStanModel(stan_file="logistic.stan", cpp_options={"STAN_OPENCL": True})
fit = model.sample("data.json", chains=1, iter_warmup=50, iter_sampling=20, show_progress=False)
print(cmdstanpy.__file__, len(fit.draws()))
