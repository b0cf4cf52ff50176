"""cmdstanr and brms, as the R guide has them."""

import math
import subprocess
from pathlib import Path

import pytest

from tests.system.working import Workspace

pytestmark = pytest.mark.slow


@pytest.fixture
def workspace(stanforge, built, tmp_path):
    return Workspace(stanforge, built("pocl-cpu", "prefix", "--with", "r"), tmp_path)


def by_full_path(workspace, *arguments, **variables):
    """As an editor starts R. Only the cache is named, to save compiling."""
    variables |= {"XDG_CACHE_HOME": workspace.stanforge.variables["XDG_CACHE_HOME"]}
    argv = [f"{workspace.record.location}/bin/Rscript", *arguments]
    return subprocess.check_output(argv, env=variables, cwd=workspace.folder, text=True)


@pytest.mark.parametrize("example", ["logistic.R", "brms.R"])
def test_an_example_uses_the_device_and_agrees_with_the_cpu(workspace, example):
    workspace.check_example("Rscript", example)


def test_each_model_is_what_was_asked_for(workspace, stanforge, built, tmp_path):
    elsewhere = Workspace(stanforge, built(), tmp_path)
    elsewhere.run("python", "both_ways.py", "logistic.stan", "[{}]")
    printed = by_full_path(workspace, "--vanilla", "both_ways.R")
    program = Path(printed.rpartition("program:")[2].strip()).read_bytes()
    assert bytes(Path(workspace.record.location).resolve()) in program


def test_the_guides_preamble_is_harmless(workspace):
    with workspace.make_local() as local:
        workspace.run("Rscript", "preamble.R")
        assert local.read_text() == "CXXFLAGS += -Wno-unused\n"


def test_an_empty_output_file_is_called_corrupt(workspace):
    (workspace.folder / "Jane's.csv").touch()
    code = """cat(try(cmdstanr::read_cmdstan_csv("Jane's.csv"), silent = TRUE))"""
    assert "Supplied CSV file is corrupt!" in by_full_path(workspace, "-e", code)


def test_a_deleted_tool_comes_back(workspace):
    tool = Path(workspace.record.location, "bin/cmdstan/bin/diagnose")
    target = tool.readlink()
    tool.unlink()
    try:
        fit = 'cmdstanr::cmdstan_model("logistic.stan")$sample("data.json", chains = 1)'
        assert "treedepth" in by_full_path(workspace, "-e", f"{fit}$cmdstan_diagnose()")
        assert tool.readlink() == target
    finally:
        tool.unlink(missing_ok=True)
        tool.symlink_to(target)


def test_model_methods(workspace, tmp_path):
    (tmp_path / "Makevars").write_text("CXXFLAGS = -O0 -w\nCXX17FLAGS = -O0 -w\n")
    with workspace.make_local() as local:
        assert "gradient agrees" in by_full_path(
            workspace, "methods.R", R_MAKEVARS_USER=tmp_path / "Makevars"
        )
        assert not local.exists()


def test_an_exposed_function_can_call_sundials(workspace, tmp_path):
    (tmp_path / "Makevars").write_text("CXXFLAGS = -O0 -w\nCXX17FLAGS = -O0 -w\n")
    printed = by_full_path(workspace, "solvers.R", R_MAKEVARS_USER=tmp_path / "Makevars")
    assert [float(word) for word in printed.split()] == pytest.approx([math.exp(-2), 3], rel=1e-5)


def test_the_users_own_r_does_not_leak_in_and_is_left_alone(workspace, tmp_path):
    home = tmp_path / "home"
    for library in ("named", "profile", "R/x86_64-conda-linux-gnu-library/4.5", ".cmdstan"):
        (home / library / "posterior").mkdir(parents=True)
        (home / library / "posterior/DESCRIPTION").write_text("Package: posterior\nVersion: 9.0\n")
    (home / ".Renviron").write_text(f"R_LIBS={home}/named\nCMDSTAN={home}/.cmdstan\n")
    (home / ".Rprofile").write_text(f'.libPaths(c("{home}/profile", .libPaths()))\n')
    before = {path: path.stat().st_mtime_ns for path in home.rglob("*")}
    code = "writeLines(c(find.package('posterior'), cmdstanr::cmdstan_path(), .libPaths()))"
    posterior, cmdstan, *libraries = by_full_path(workspace, "-e", code, HOME=home).splitlines()
    root = Path(workspace.record.location).resolve()
    assert (posterior, cmdstan) == (f"{root}/lib/R/library/posterior", f"{root}/bin/cmdstan")
    assert [path for path in libraries if path.startswith(str(home))] == [f"{home}/profile"]
    assert {path: path.stat().st_mtime_ns for path in home.rglob("*")} == before


def test_a_jupyter_kernel_for_r(workspace, tmp_path):
    workspace.stanforge = workspace.stanforge.with_variables(
        JUPYTER_DATA_DIR=tmp_path, HOME=tmp_path
    )
    workspace.stanforge("kernel", "--env", workspace.record.name)
    code = "cat(cmdstanr::cmdstan_version())"
    asked = workspace.run("python", "ask_kernel.py", f"stanforge-{workspace.record.name}-r", code)
    assert "2.39" in asked.stdout
