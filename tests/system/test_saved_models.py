"""Odd names, forced compiles and saved models, in cmdstanpy and cmdstanr."""

import subprocess
from pathlib import Path

import pytest

from tests.system.tiny import ODD_NAME
from tests.system.working import SCRIPTS

# The log density is -(x - 2) ^ 2, and a file of each kind has a part in that.
FILES = {
    f"{ODD_NAME}/{ODD_NAME}.stan": "#include part.stan\nmodel { target += -square(x - centre()); }",
    f"{ODD_NAME}/part.stan": "functions { real centre(); } parameters { real x; }",
    f"{ODD_NAME}/more/Jane's $(error make), #1.hpp": '#include "../inner.hpp"\n'
    "inline double centre(std::ostream*) { return CENTRE; }",
    f"{ODD_NAME}/inner.hpp": "#if STAN_MATH_MAJOR >= 5\n#define CENTRE 2\n#endif",
}


@pytest.fixture
def run(tmp_path):
    """Runs a script of work/ on the files above, with a cache of its own."""
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    model, _, header, _ = (tmp_path / name for name in FILES)

    def run(record, program, script, stage):
        argv = [Path(record.location, "bin", program), SCRIPTS / script, stage, model, header]
        variables = {"XDG_CACHE_HOME": tmp_path / "a cache", "LANG": "C.UTF-8"}
        done = subprocess.run(argv, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "uid=" not in done.stdout + done.stderr

    return run


def test_cmdstanpy(run, built):
    run(built(), "python", "saved.py", "save")
    run(built(), "python", "saved.py", "load")
    run(built("nvidia"), "python", "saved.py", "move")


@pytest.mark.slow
def test_cmdstanr(run, built):
    record = built("pocl-cpu", "prefix", "--with", "r")
    run(record, "Rscript", "saved.R", "save")
    run(record, "Rscript", "saved.R", "load")


@pytest.mark.slow
def test_brms(run, built):
    record = built("pocl-cpu", "prefix", "--with", "r")
    run(record, "Rscript", "saved_brms.R", "save")
    run(record, "Rscript", "saved_by_0.3.0.R", "save")
    run(record, "Rscript", "saved_brms.R", "load")
