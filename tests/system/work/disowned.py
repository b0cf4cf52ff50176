"""Prints what each call gives when its program disowns its results. For test_algorithms.py."""

import json
import os
from functools import partial

import cmdstanpy

DATA = {"n": 4, "k": 1, "X": [[1], [2], [-1], [0]], "y": [1, 0, 0, 1]}
POINT = {"alpha": 0, "beta": [0]}

model = cmdstanpy.CmdStanModel(stan_file="logistic.stan")
sample = partial(model.sample, DATA, chains=3, iter_sampling=10, show_progress=False)
earlier = sample()
found = {}


def attempt(name, call, **variables):
    os.environ.update(variables)
    try:
        call()
        found[name] = "a fit"
    except RuntimeError as error:
        found[name] = str(error)
    for variable in variables:
        del os.environ[variable]


quantities = partial(model.generate_quantities, DATA, earlier)
laplace = partial(model.laplace_sample, DATA)
attempt("one chain", partial(sample, parallel_chains=3), DISOWN="id=2", LINGER="id=1")
attempt("in turn", partial(sample, parallel_chains=1), DISOWN="id=2", LINGER="id=3")
attempt("one process", partial(sample, force_one_process_per_chain=False), DISOWN="method=sample")
attempt("fixed_param", partial(sample, fixed_param=True), DISOWN="id=3")
attempt(
    "optimize", partial(model.optimize, DATA, require_converged=False), DISOWN="method=optimize"
)
attempt("mode", laplace, DISOWN="method=optimize")
attempt("laplace", laplace, DISOWN="method=laplace")
attempt("variational", partial(model.variational, DATA), DISOWN="method=variational")
attempt("pathfinder", partial(model.pathfinder, DATA), DISOWN="method=pathfinder")
attempt("generate_quantities", quantities, DISOWN="id=2")
attempt(
    "diagnose", partial(model.diagnose, POINT, DATA, require_gradients_ok=False), DISOWN="diagnose"
)
attempt("log_prob", partial(model.log_prob, POINT, DATA), DISOWN="log_prob")
attempt("silent laplace", laplace, DISOWN="method=laplace", WITHOUT_A_WORD="1")
attempt("silent quantities", quantities, DISOWN="id=2", WITHOUT_A_WORD="1")
print(json.dumps(found))
