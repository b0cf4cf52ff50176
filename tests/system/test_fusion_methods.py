"""A fused model as CmdStan runs it."""

import csv
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

from tests.system.native import program
from tests.system.tiny import UNOPTIMISED

N, G, SLOPE = 300, 4, 1.5
SAMPLE = "sample num_warmup=60 num_samples=20"
GRADIENT = "log_prob unconstrained_params=point.json"


@dataclass(frozen=True)
class Run:
    columns: dict
    launches: list
    stdout: str
    stderr: str


@pytest.fixture(scope="module")
def builds(built, tmp_path_factory):
    return [
        program(built(), "varying", tmp_path_factory.mktemp("varying"), on, UNOPTIMISED)
        for on in ("STAN_OPENCL=true", "STAN_OPENCL=false")
    ]


@pytest.fixture
def run(built, tmp_path):
    random = np.random.default_rng(1)
    x, g = random.normal(size=N), random.integers(1, G + 1, N)
    y = random.normal(SLOPE * x + random.normal(size=G)[g - 1])
    data = {"N": N, "G": G, "g": g.tolist(), "x": x.tolist(), "y": y.tolist()}
    points = [[0.5, 1.0, 0.1, 0.2, 0.3, 0.4], [-0.7, 2.0, 0.4, 0.3, 0.2, 0.1]]
    (tmp_path / "point.json").write_text(json.dumps({"params_r": points}))
    log = tmp_path / "launches"
    variables = os.environ | {
        "LD_PRELOAD": f"{built().location}/lib/stanforge/log-launches.so",
        "STANFORGE_LAUNCH_LOG": str(log),
        "STANFORGE_HOST_LIMIT": "0",
    }

    def run_method(executable, method, talks=0):
        log.write_text("")
        (tmp_path / "data.json").write_text(json.dumps(data | {"talks": talks}))
        words = f"{method} data file=data.json random seed=1 output sig_figs=18".split()
        done = subprocess.run(
            [executable, *words], cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        lines = (tmp_path / "output.csv").read_text().splitlines()
        names, *rows = csv.reader(line for line in lines if line[:1] not in "#")
        columns = dict(zip(names, np.array(rows, float).T.tolist(), strict=True))
        return Run(columns, log.read_text().split(), done.stdout, done.stderr)

    return run_method


@pytest.mark.parametrize(
    "method",
    [
        SAMPLE,
        "optimize",
        "pathfinder num_paths=2 num_draws=50 num_psis_draws=50",
        "laplace mode=mode.csv draws=50",
        "variational iter=300 eta=0.5 adapt engaged=0 output_samples=50",
    ],
    ids=lambda method: method.split()[0],
)
def test_each_method_is_fused_and_has_the_cpus_columns(builds, run, tmp_path, method):
    if method.startswith("laplace"):
        run(builds[1], "optimize jacobian=1")
        (tmp_path / "output.csv").rename(tmp_path / "mode.csv")
    device, cpu = (run(each, method) for each in builds)
    assert device.launches.count("fused_rows") > 10
    assert "the row compiler" not in device.stderr
    assert list(device.columns) == list(cpu.columns)
    assert np.mean(device.columns["b"]) == pytest.approx(np.mean(cpu.columns["b"]), abs=0.1)
    assert np.mean(device.columns["twice"]) == pytest.approx(2 * SLOPE, abs=0.5)


def test_a_seed_repeats_exactly(builds, run):
    first, second = (run(builds[0], SAMPLE) for _ in range(2))
    assert "fused_rows" in first.launches
    assert first.columns == second.columns


def test_each_evaluation_prints_once(builds, run):
    """A fixed count of steps makes both builds evaluate the model equally often."""
    method = "sample num_warmup=0 num_samples=2 adapt engaged=0 algorithm=hmc engine=static"
    device, cpu = (run(each, f"{method} int_time=0.03 stepsize=0.01", talks=1) for each in builds)
    assert "fused_rows" in device.launches
    found, expected = (re.findall(r"\w+ the rows", each.stdout) for each in (device, cpu))
    assert expected and found == expected


def test_a_profile_block_remains(builds, run, tmp_path):
    device = run(builds[0], SAMPLE)
    [profile] = csv.DictReader((tmp_path / "profile.csv").read_text().splitlines())
    assert profile["name"] == "rows"
    assert "fused_rows" in device.launches
    assert int(profile["autodiff_calls"]) >= sum(device.columns["n_leapfrog__"])


@pytest.mark.parametrize(
    ("right", "wrong", "notice"),
    [
        (b"= sin(", b"= erf(", "its log density"),
        (b"= cos(", b"= exp(", "its derivative by parameter 1"),
        (b"= sin(", b"= nis(", "nis"),
    ],
    ids=["value", "derivative", "syntax"],
)
def test_a_wrong_kernel_is_reported_and_stan_answers(builds, run, tmp_path, right, wrong, notice):
    """A program holds its kernels as text."""
    damaged = shutil.copy(builds[0], tmp_path / "damaged")
    assert right in damaged.read_bytes()
    damaged.write_bytes(damaged.read_bytes().replace(right, wrong))
    device, cpu = run(damaged, GRADIENT), run(builds[1], GRADIENT)
    assert device.stderr.count("stanforge: the row compiler") == 1
    assert notice in device.stderr
    assert ("differs" in device.stderr) == notice.startswith("its")
    for name, values in cpu.columns.items():
        assert device.columns[name] == pytest.approx(values, rel=1e-12)
