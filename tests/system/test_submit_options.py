"""The user's own options to submit.sh, as the real sbatch takes them."""

import pytest

from tests.system.test_slurm import export, submit  # noqa: F401 - a fixture

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("options", [["--mem-per-cpu=2G"], ["--mem-per-cpu", "2G", "--gpus=1"]])
def test_the_users_request_takes_the_place_of_ours(stanforge, built, submit, tmp_path, options):  # noqa: F811
    built("nvidia")
    job = export(stanforge, tmp_path, "nvidia", 1)
    (job / "task.sh").write_text('#!/bin/sh\necho "$SLURM_MEM_PER_CPU,$SLURM_MEM_PER_NODE"\n')
    assert submit(job, *options) == (job / "logs/chain-1.log").read_text() == "2048,\n"
