"""cmdstanpy and Jupyter, as the Python guide has them."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.system.working import Workspace

CPU, OPENCL = {}, {"cpp_options": {"STAN_OPENCL": True}}


@pytest.fixture
def workspace(stanforge, built, tmp_path):
    return Workspace(stanforge, built(), tmp_path)


def both_ways(workspace, *builds):
    printed = workspace.run("python", "both_ways.py", "logistic.stan", json.dumps(builds)).stdout
    return json.loads(printed.splitlines()[-1])


def test_the_example_uses_the_device_and_agrees_with_the_cpu(stanforge, built, backend, tmp_path):
    Workspace(stanforge, built("pocl-cpu", backend), tmp_path).check_example(
        "python", "logistic.py"
    )


def test_each_model_is_what_was_asked_for(workspace):
    off, by_stanc = {"cpp_options": {"STAN_OPENCL": False}}, {"stanc_options": {"use-opencl": True}}
    found = both_ways(workspace, CPU, OPENCL, off, by_stanc)
    assert found["launched"] == [False, True, False, True]
    assert (workspace.folder / "logistic").read_bytes() == Path(found["program"]).read_bytes()


def test_a_program_from_another_environment_is_not_reused(workspace, stanforge, built, tmp_path):
    for each in (Workspace(stanforge, built("nvidia"), tmp_path), workspace):
        program = Path(both_ways(each, CPU)["program"])
        assert bytes(Path(each.record.location).resolve()) in program.read_bytes()


def test_the_users_files_stay(workspace):
    for name in ("logistic", "logistic.hpp"):
        (workspace.folder / name).write_text("notes")
    before = {path: path.read_bytes() for path in workspace.folder.iterdir()}
    assert both_ways(workspace, OPENCL)["launched"] == [True]
    assert {path: path.read_bytes() for path in workspace.folder.iterdir()} == before


def test_a_mistake_in_a_model_is_shown(workspace):
    (workspace.folder / "it's $wrong.stan").write_text("#include part.stan\n")
    (workspace.folder / "part.stan").write_text("model { nonsense ~ normal(0, 1); }")
    command = workspace.arguments("python", "both_ways.py", "it's $wrong.stan", "[{}]")
    with workspace.stanforge.start(*command, cwd=workspace.folder) as process:
        assert 'Identifier "nonsense" not in scope' in process.communicate()[1].replace("'", '"')


def test_by_full_path_with_the_users_own_libraries_about(workspace, tmp_path):
    theirs = tmp_path / ".local/lib/python3.12/site-packages"
    theirs.mkdir(parents=True)
    (theirs / "early.pth").write_text("import sys; sys.exit('leaked')")
    for folder in (theirs, tmp_path):
        (folder / "cmdstanpy.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "json.py").write_text("raise SystemExit('shadowed as Python starts')")
    (tmp_path / "mine.py").write_text("")
    python = f"{workspace.record.location}/bin/python"
    variables = {"HOME": tmp_path, "PYTHONPATH": tmp_path}
    subprocess.run([python, "-c", "import cmdstanpy, mine"], env=variables, check=True)

    cache = {"XDG_CACHE_HOME": workspace.stanforge.variables["XDG_CACHE_HOME"]}
    argv = [python, "both_ways.py", "logistic.stan", json.dumps([OPENCL])]
    assert b'"launched": [true]' in subprocess.check_output(argv, env=cache, cwd=workspace.folder)


def test_a_jupyter_kernel(stanforge, built, backend, tmp_path):
    record = built("pocl-cpu", backend)
    cli = stanforge.with_variables(JUPYTER_DATA_DIR=tmp_path / "jupyter", HOME=tmp_path)
    cli("kernel", "--env", record.name)
    (kernel,) = (tmp_path / "jupyter/kernels").iterdir()
    code = "import cmdstanpy; print(cmdstanpy.cmdstan_version())"
    jupyter = [f"{built().location}/bin/python", "ask_kernel.py", kernel.name, code]
    folder = Workspace(cli, record, tmp_path).folder
    assert b"(2, 39)" in subprocess.check_output(jupyter, env=cli.environ, cwd=folder)
    cli("kernel", "--env", record.name, "--remove")
    assert not kernel.exists()
