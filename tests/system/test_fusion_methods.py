"""A fused model as CmdStan runs it."""

import csv
import re

import numpy as np
import pytest

from tests.system.varying import GRADIENT, METHODS, SAMPLE, SLOPE, simulated


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_each_method_is_fused_and_has_the_cpus_columns(varying, runner, method):
    if method.startswith("laplace"):
        runner.find_mode(varying[1])
    device, cpu = (runner(each, method) for each in varying)
    assert device.launches.count("fused_rows") > 10
    assert "the row compiler" not in device.stderr
    assert list(device.columns) == list(cpu.columns)
    assert np.mean(device.columns["b"]) == pytest.approx(np.mean(cpu.columns["b"]), abs=0.1)
    assert np.mean(device.columns["twice"]) == pytest.approx(2 * SLOPE, abs=0.5)


def test_a_seed_repeats_exactly(varying, runner):
    first, second = (runner(varying[0], SAMPLE) for _ in range(2))
    assert "fused_rows" in first.launches
    assert first.columns == second.columns


def test_each_evaluation_prints_once(varying, runner):
    """A fixed count of steps makes both builds evaluate the model equally often."""
    method = "sample num_warmup=0 num_samples=2 adapt engaged=0 algorithm=hmc engine=static"
    device, cpu = (
        runner(each, f"{method} int_time=0.03 stepsize=0.01", simulated() | {"talks": 1})
        for each in varying
    )
    assert "fused_rows" in device.launches
    found, expected = (re.findall(r"\w+ the rows", each.stdout) for each in (device, cpu))
    assert expected and found == expected


def test_a_profile_block_remains(varying, runner, tmp_path):
    device = runner(varying[0], SAMPLE)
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
def test_a_wrong_kernel_is_reported_and_stan_answers(varying, runner, right, wrong, notice):
    damaged = runner.damaged(varying[0], right, wrong)
    device, cpu = runner(damaged, GRADIENT), runner(varying[1], GRADIENT)
    assert device.stderr.count("stanforge: the row compiler") == 1
    assert notice in device.stderr
    assert ("differs" in device.stderr) == notice.startswith("its")
    for name, values in cpu.columns.items():
        assert device.columns[name] == pytest.approx(values, rel=1e-12)
