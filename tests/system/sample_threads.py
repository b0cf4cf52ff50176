"""Samples a model RUNS times with four chains in one process. Usage: MODEL RUNS"""

import shutil
import sys

import numpy as np
from cmdstanpy import CmdStanModel

# These switches have no precompiled header yet, and one that is not optimised is made far sooner.
options = {"STAN_OPENCL": True, "STAN_THREADS": True, "O": 0}
model = CmdStanModel(stan_file=shutil.copy(sys.argv[1], "."), cpp_options=options)
runs = []
for seed in range(int(sys.argv[2])):
    # The first run is cmdstanpy's default call; the others insist on threads.
    fit = model.sample(
        {"n": 500},
        seed=seed,
        iter_warmup=40,
        iter_sampling=40,
        sig_figs=18,
        show_progress=False,
        **({"force_one_process_per_chain": False, "parallel_chains": 4} if seed else {}),
    )
    runs.append(fit.draws()[:, :, [0, -1]])
np.save("draws.npy", runs)
shutil.copy(fit.runset.stdout_files[0], "printed.txt")
