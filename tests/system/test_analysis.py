"""A whole brms analysis with nothing set, in a project that adds Quarto."""

import os
import subprocess
from pathlib import Path

import pytest

from provision.environments import records
from tests.system.breaking import discard
from tests.system.tiny import UNOPTIMISED
from tests.system.working import Workspace

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def workspace(stanforge, built, tmp_path_factory):
    built()
    study = tmp_path_factory.mktemp("study")
    stanforge("init", "--target", "pocl-cpu", "--add", "quarto", "--add", "r-rmarkdown", cwd=study)
    stanforge("build", "--backend", "prefix", cwd=study)
    record = records.all_records()[0]
    yield Workspace(stanforge, record, study)
    discard(record)


def by_full_path(workspace, program, *arguments, **variables):
    """As an editor starts it."""
    argv = [Path(workspace.record.location, "bin", program), *arguments]
    return subprocess.check_output(argv, env={"PATH": os.defpath, **variables}, text=True)


def test_from_a_fit_to_a_report(workspace, tmp_path):
    # Only to save time, nothing is optimised. rstan compiles with R's own flags.
    (tmp_path / "Makevars").write_text("CXXFLAGS = -O0 -w\nCXX17FLAGS = -O0 -w\n")
    quick = ["env", f"R_MAKEVARS_USER={tmp_path}/Makevars", UNOPTIMISED]
    for session in ("first", "later"):
        assert workspace.launches(*quick, "Rscript", "analysis.R", session)
    workspace.run("quarto", "render", "report.qmd")
    assert "Yes: this fit opened" in (workspace.folder / "report.html").read_text()
    assert list(workspace.folder.glob("report_files/figure-html/*.png"))


@pytest.mark.parametrize(
    "command",
    [
        ("Rscript", "--vanilla", "-e", "system('quarto pandoc --version')"),
        ("python", "-c", "import os, sys; os.system(f'{sys.prefix}/bin/quarto pandoc --version')"),
    ],
)
def test_an_editors_session_is_activated_too(workspace, command, tmp_path):
    assert by_full_path(workspace, *command, HOME=tmp_path).startswith("pandoc ")


def test_rscript_has_a_mirror_unless_the_user_chose_one(workspace, tmp_path):
    listed = "getOption('repos')[['CRAN']] %in% getCRANmirrors(local.only = TRUE)$URL"
    assert by_full_path(workspace, "Rscript", "-e", f"cat({listed})", HOME=tmp_path) == "TRUE"
    (tmp_path / ".Rprofile").write_text("options(repos = c(CRAN = 'file:///mine'))\n")
    chosen = by_full_path(workspace, "Rscript", "-e", "cat(getOption('repos'))", HOME=tmp_path)
    assert chosen == "file:///mine"
