"""A multilevel model from brms samples through generated kernels, with no change to the script."""

import pytest

from tests.system.working import Workspace

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("threads", [0, 2], ids=["plain", "threads"])
def test_crossed_effects_are_fused_and_the_slope_is_found(stanforge, built, tmp_path, threads):
    workspace = Workspace(stanforge, built("pocl-cpu", "prefix", "--with", "r"), tmp_path)
    log = tmp_path / "launches"
    done = workspace.run("sh", "counted.sh", log, "Rscript", "multilevel_brms.R", threads)
    assert "the row compiler" not in done.stdout + done.stderr
    assert log.read_text().split().count("fused_rows") > 1000
    mean, sd = map(float, done.stdout.rpartition("slope:")[2].split())
    assert abs(mean - 1) < 4 * sd < 0.8
