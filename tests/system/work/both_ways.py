"""Builds one file for each set of options, then prints the launches of every model object."""

import json
import os
import sys
import tempfile

import cmdstanpy

assert cmdstanpy.install_cmdstan()
models = [
    cmdstanpy.CmdStanModel(stan_file=sys.argv[1], **options) for options in json.loads(sys.argv[2])
]
os.environ["LD_PRELOAD"] = f"{sys.prefix}/lib/stanforge/log-launches.so"
launched = []
for model in models:
    with tempfile.NamedTemporaryFile() as log:
        os.environ["STANFORGE_LAUNCH_LOG"] = log.name
        model.log_prob({"alpha": 0.1, "beta": [0.2]}, "data.json")
        launched.append(bool(log.read()))
print(json.dumps({"launched": launched, "program": models[-1].exe_file}))
