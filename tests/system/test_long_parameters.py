"""The sampler's way to a gradient, with parameters that are off Stan's tape."""

import json
import os
import subprocess

import numpy as np
import pytest

from stanforge_inside import reports
from tests.generated.builds import MOSTLY_ON_CPU
from tests.system.native import program
from tests.system.tiny import UNOPTIMISED

Z_LINE, CONTAINER_LINES = 10, {10, 12, 13, 14, 15}


@pytest.fixture(scope="module")
def sample(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    model = program(built(), "long_parameters", folder, "STAN_OPENCL=true", UNOPTIMISED)

    def run(rows, taped=0, a=0.2, step=0.01, **variables):
        random = np.random.default_rng(1)
        data = {"N": rows, "taped": taped, "g": random.integers(1, rows + 1, rows)}
        data |= {"y": random.normal(size=rows), "X": random.normal(size=(11, rows))}
        (folder / "data.json").write_text(json.dumps(data, default=np.ndarray.tolist))
        (folder / "init.json").write_text(json.dumps({"a": a}))
        argv = [model, "sample", "num_warmup=0", "num_samples=4", "adapt", "engaged=0"]
        argv += [
            "algorithm=hmc",
            "engine=nuts",
            "max_depth=2",
            f"stepsize={step}",
            "init=init.json",
        ]
        argv += ["data", "file=data.json", "random", "seed=3", "output", "sig_figs=18"]
        done = subprocess.run(
            argv, cwd=folder, env=os.environ | variables, capture_output=True, text=True
        )
        assert done.returncode == 0 and "row compiler" not in done.stderr, done.stderr
        lines = [it for it in (folder / "output.csv").read_text().splitlines() if it[0] != "#"]
        report = json.loads(reports.in_file(folder / "output.csv"))
        return np.loadtxt(lines[1:], delimiter=","), report, MOSTLY_ON_CPU.sub("", done.stderr)

    return run


def taped_lines(report):
    own = {it["line"]: it["reason"] for it in report["statements"] if it["line"] in CONTAINER_LINES}
    assert set(own) == CONTAINER_LINES
    return {line for line, reason in own.items() if reason and "compiled" not in reason}


@pytest.mark.parametrize("limit", ["0", str(10**9)], ids=["device", "host"])
@pytest.mark.parametrize("taped", [0, 1])
def test_the_sampler_takes_stans_steps(sample, limit, taped):
    found, report, _ = sample(101, taped, STANFORGE_HOST_LIMIT=limit, STANFORGE_SELF_CHECK="all")
    assert np.ptp(found[:, 0]) > 1, "it has not moved"
    np.testing.assert_allclose(found, sample(101, taped, STANFORGE_FUSE="0")[0], 1e-9, 1e-12)
    assert limit != "0" or taped_lines(report) == ({Z_LINE} if taped else set())


def test_a_rejection_has_stans_words_and_steps(sample):
    found, _, said = sample(101, a=0.101, STANFORGE_HOST_LIMIT="0")
    expected, _, stans = sample(101, a=0.101, STANFORGE_FUSE="0")
    assert "a is 0.0" in stans and said == stans
    np.testing.assert_allclose(found, expected, 1e-9, 1e-12)


def test_long_vectors_give_the_same_draws_on_any_threads(sample):
    forced = {"step": 1e-4, "STANFORGE_HOST_LIMIT": "0"}
    one, three = (sample(17_011, **forced, STANFORGE_HOST_THREADS=it) for it in "13")
    assert not taped_lines(one[1]) and (one[0] == three[0]).all()
    np.testing.assert_allclose(
        one[0], sample(17_011, step=1e-4, STANFORGE_FUSE="0")[0], 1e-8, 1e-12
    )
