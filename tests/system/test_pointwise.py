"""psis_loo() for cmdstanr. cmdstanpy's needs ArviZ, so it is in test_bridgestan.py's project."""

import shutil

import pytest

from tests.system.native import HERE
from tests.system.tiny import UNOPTIMISED
from tests.system.working import Workspace


@pytest.mark.slow
def test_each_way_of_writing_a_likelihood_gives_the_loo_packages_numbers(
    stanforge, built, tmp_path
):
    workspace = Workspace(stanforge, built("pocl-cpu", "prefix", "--with", "r"), tmp_path)
    shutil.copy(HERE / "models/observed.stan", workspace.folder)
    said = workspace.run("env", UNOPTIMISED, "Rscript", "pointwise.R").stderr
    assert said.count("stanforge: the term `log_sum_exp(terms)` is left out") == 2
    assert "row compiler" not in said
