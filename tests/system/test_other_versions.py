"""The hooks meet a version of their package that they do not know."""

import subprocess
from pathlib import Path

import pytest

# All that the hooks may count on in a release that they have never seen.
CMDSTANPY = """
__version__ = "{}"
class CmdStanModel: ...
def from_csv(): print("read")
"""


@pytest.mark.parametrize("version", ["2.0.0", "1.30.0", "1.2.5"])
def test_cmdstanpy(built, tmp_path, version):
    (tmp_path / "cmdstanpy.py").write_text(CMDSTANPY.format(version))
    code = "import cmdstanpy; cmdstanpy.from_csv(); cmdstanpy.CmdStanModel(stan_file='a.stan')"
    argv = [f"{built().location}/bin/python", "-c", code]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "read\n"
    assert done.stderr.startswith(f"warning: stanforge does not know cmdstanpy {version} ")
    assert f"RuntimeError: stanforge does not know cmdstanpy {version} " in done.stderr
    assert "pip install cmdstanpy==1.3." in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "version", "function", "refused"),
    [("cmdstanr", "0.9.0.9000", "cmdstan_model", True), ("brms", "3.0.0", "brm", False)],
)
def test_r(built, tmp_path, package, version, function, refused):
    programs = Path(built("pocl-cpu", "prefix", "--with", "r").location, "bin")
    source, library = tmp_path / package, tmp_path / "library"
    for folder in (source / "R", library):
        folder.mkdir(parents=True)
    (source / "DESCRIPTION").write_text(f"Package: {package}\nVersion: {version}\n")
    (source / "NAMESPACE").write_text(f"export({function})\n")
    (source / "R/code.R").write_text(f"{function} <- function() cat('ran')\n")
    install = [programs / "R", "CMD", "INSTALL", "--no-test-load", "-l", library, source]
    subprocess.run(install, check=True, capture_output=True)

    code = f"library({package}, lib.loc = '{library}'); {function}()"
    done = subprocess.run([programs / "Rscript", "-e", code], capture_output=True, text=True)
    assert done.stderr.startswith(f"Warning: stanforge does not know {package} {version} ")
    assert f'remove.packages("{package}", "{library}")' in done.stderr
    assert ("Error: stanforge does not know" in done.stderr) == refused
    assert done.stdout == ("" if refused else "ran")
