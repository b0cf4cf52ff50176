"""Checks the likelihood that is derived from each of brms's programs in a folder.

Its elements must add up to what `prior_only` takes from the log density. It runs in an environment:

    python -m tests.corpus.likelihoods FOLDER [PATTERN]
"""

import json
import logging
import math
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cmdstanpy import CmdStanModel
from stanforge import pointwise_log_lik

from tests.system.tiny import UNOPTIMISED


def verdict(source: Path) -> str:
    data = json.loads(source.with_suffix(".json").read_text()) | {"prior_only": 0}
    options = dict([UNOPTIMISED.split("=")])
    model = CmdStanModel(stan_file=source, cpp_options=options)
    once = {"chains": 1, "iter_sampling": 1, "fixed_param": True, "show_progress": False}
    try:
        fit = model.sample(data, seed=1, inits=0.4, sig_figs=17, **once)
        found = pointwise_log_lik(model, fit, data).sum()
    except RuntimeError:
        return "no starting point"
    except ValueError as error:
        return "refused" if "one observation" in str(error) else f"failed: {error}"
    point = {name: draws[0] for name, draws in fit.stan_variables().items()}
    with tempfile.TemporaryDirectory() as folder:  # log_prob drops what `_lupdf` allows it to
        (normalised := Path(folder, source.name)).write_text(model.code().replace("_lup", "_lp"))
        model = CmdStanModel(stan_file=normalised, cpp_options=options)
    whole, prior = (
        model.log_prob(point, data | {"prior_only": flag}, sig_figs=17).iloc[0, 0]
        for flag in (0, 1)
    )
    is_right = math.isclose(found, whole - prior, rel_tol=1e-9)
    return "right" if is_right else f"wrong: {found} against {whole - prior}"


if __name__ == "__main__":
    logging.getLogger("cmdstanpy").disabled = True
    counts = Counter()
    for each in sorted(Path(sys.argv[1]).glob(f"{[*sys.argv, '*'][2]}.stan")):
        print(each.stem, own := verdict(each), flush=True)
        counts[own.partition(":")[0]] += 1
    print(dict(counts))
    sys.exit(not counts["right"] or bool(counts.keys() - {"right", "refused", "no starting point"}))
