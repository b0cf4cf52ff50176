"""Prints counts of draws from runs that lack warm-up or sampling. For test_algorithms.py."""

import json
from functools import partial

import cmdstanpy

model = cmdstanpy.CmdStanModel(stan_file="logistic.stan")
data = {"n": 1, "k": 1, "X": [[1]], "y": [1]}
sample = partial(model.sample, data, chains=1, seed=1, show_progress=False)
unadapted = sample(iter_warmup=0, iter_sampling=3, adapt_engaged=False, step_size=1e4)
again = cmdstanpy.from_csv(unadapted.runset.csv_files)
warm_up = sample(iter_warmup=20, iter_sampling=0, save_warmup=True)
counts = {
    "no warm-up": len(again.draws()),
    "divergent": int(again.divergences[0]),
    "only warm-up": len(warm_up.draws(inc_warmup=True)),
}
print(json.dumps(counts))
