"""cmdstanpy's `exe_file` is beside the model, as upstream has it, and never another's program."""

from tests.system.working import Workspace


def test_exe_file(stanforge, built, tmp_path):
    assert Workspace(stanforge, built(), tmp_path).run("python", "exe_file.py").stdout == "done\n"
