"""What brms computes from a fit's draws. Each script compares our methods with brms's own."""

import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("script", ["families.R", "calls.R", "plots.R"])
def test_a_fit_made_with_opencl_gives_what_brms_gives(built, script):
    record = built("pocl-cpu", "prefix", "--with", "r")
    done = subprocess.run(
        [Path(record.location, "bin/Rscript"), script],
        cwd=Path(__file__).with_name("after_fit"),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
