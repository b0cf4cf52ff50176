"""`exe_file` is beside the model, as upstream has it, and never another's program."""

import pytest

from tests.system.working import Workspace


def test_cmdstanpy(stanforge, built, tmp_path):
    assert Workspace(stanforge, built(), tmp_path).run("python", "exe_file.py").stdout == "done\n"


@pytest.mark.slow
def test_cmdstanr(stanforge, built, tmp_path):
    workspace = Workspace(stanforge, built("pocl-cpu", "prefix", "--with", "r"), tmp_path)
    assert workspace.run("Rscript", "exe_file.R").stderr.endswith("done\n")
