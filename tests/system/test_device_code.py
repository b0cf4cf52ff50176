"""GLMs on the device."""

import json
import math
import os
import subprocess

import numpy as np
import pytest

from tests.system.native import program
from tests.system.tiny import UNOPTIMISED


def run(executable, line, data, root=None):
    """Returns the rows of numbers that Stan wrote, and the kernels that it launched."""
    folder, log = executable.parent, executable.with_name("launches")
    log.write_text("")
    (folder / "data.json").write_text(json.dumps(data))
    counting = root and {
        "LD_PRELOAD": f"{root}/lib/stanforge/log-launches.so",
        "STANFORGE_LAUNCH_LOG": str(log),
    }
    words = f"{line} data file=data.json random seed=1 output sig_figs=18".split()
    subprocess.run([executable, *words], cwd=folder, env=os.environ | (counting or {}), check=True)
    rows = [row for row in (folder / "output.csv").read_text().splitlines() if row[:1] not in "#"]
    return np.loadtxt(rows[1:], delimiter=","), log.read_text().split()


def gradient(executable, point, data, root=None):
    executable.with_name("point.json").write_text(json.dumps({"params_r": list(point)}))
    return run(executable, "log_prob unconstrained_params=point.json", data, root)


@pytest.fixture(autouse=True)
def _few_rows_go_to_the_device(monkeypatch):
    monkeypatch.setenv("STANFORGE_HOST_LIMIT", "50")


@pytest.fixture(scope="module")
def far_tail(built, tmp_path_factory):
    return {
        on: program(built(), "far_tail", tmp_path_factory.mktemp("tail"), f"STAN_OPENCL={on}")
        for on in (True, False)
    }


@pytest.mark.parametrize("opencl", [True, False])
def test_the_far_tail_has_the_right_slope(far_tail, opencl):
    (_, slope), _ = gradient(far_tail[opencl], [21], {})
    assert slope == pytest.approx(1000 * math.exp(-21), rel=1e-8)


def test_a_glm_is_one_kernel_and_a_small_prior_none(built, far_tail):
    kernels = gradient(far_tail[True], [21], {}, built().location)[1]
    assert set(kernels) == {"fused_survey", "fused_rows"}


def test_a_seed_repeats_exactly(far_tail):
    first, second = (run(far_tail[True], "sample num_warmup=50 num_samples=50", {}) for _ in "12")
    assert first[0].tolist() == second[0].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["--O0", "--O1"])
def test_unusual_glms_agree_with_the_cpu(built, tmp_path_factory, capfd, flags):
    device, cpu = (
        program(
            built(),
            "unusual_glms",
            tmp_path_factory.mktemp("glms"),
            *(f"STAN_OPENCL={on}", f"STANCFLAGS={flags}"),
            UNOPTIMISED,
        )
        for on in (True, False)
    )
    for k, classes in ((3, 4), (32, 2), (33, 32), (2, 33)):
        count = 1 + k + classes + k * classes + classes - 1 + 2 * 700 + 3000
        point = np.random.default_rng(k).uniform(-1, 1, count)
        data = {"k": k, "classes": classes}
        found, kernels = gradient(device, point, data, built().location)
        assert "stanforge: the row compiler" not in capfd.readouterr().err
        np.testing.assert_allclose(found, gradient(cpu, point, data)[0], rtol=1e-10, atol=1e-10)
        assert kernels.count("fused_survey") >= 6
