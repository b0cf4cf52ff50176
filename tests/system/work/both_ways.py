"""Builds one file for each set of options, then prints the launches of every model object."""

import json
import os
import sys

import cmdstanpy

from stanforge_inside.launches import logged_launches

os.environ["STANFORGE_HOST_LIMIT"] = "0"  # the data has four rows
assert cmdstanpy.install_cmdstan()
models = [
    cmdstanpy.CmdStanModel(stan_file=sys.argv[1], **options) for options in json.loads(sys.argv[2])
]
launched = []
for model in models:
    with logged_launches() as kernels:
        model.log_prob({"alpha": 0.1, "beta": [0.2]}, "data.json")
        launched.append(bool(kernels()))
print(json.dumps({"launched": launched, "program": models[-1].exe_file}))
