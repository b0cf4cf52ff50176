"""For test_explain.py."""

import pickle
from pathlib import Path

import cmdstanpy
from stanforge import used_device

options = {"STAN_OPENCL": True, "CXXFLAGS_PROGRAM": "-O0 -Xclang -fno-validate-pch"}
model = cmdstanpy.CmdStanModel(stan_file="source0.stan", cpp_options=options)
short = {"chains": 2, "iter_warmup": 5, "iter_sampling": 5, "max_treedepth": 2, "seed": 1}

for name, expected in (("few", False), ("many", True)):
    data = f"{name}.json"
    fit = model.sample(data, **short)
    fit.save_csvfiles(name)
    assert used_device(fit) is expected
    assert used_device(cmdstanpy.from_csv(name)) is expected
    optimum = model.optimize(data, seed=1)
    assert used_device(optimum) is expected
    assert used_device(model.laplace_sample(data, draws=2, seed=1)) is expected
    paths = model.pathfinder(data, num_paths=1, draws=2, num_elbo_draws=2, seed=1)
    assert used_device(paths) is expected

assert len(model.diagnose(data="few.json")) == 5

saved = pickle.dumps(optimum)
Path(optimum.runset.csv_files[0]).unlink()
assert used_device(pickle.loads(saved)) is True
del optimum.runset.stanforge_reports  # as release 0.3.0 pickled it
assert used_device(pickle.loads(pickle.dumps(optimum))) is None
