"""A kernel that is right at the first point and wrong later, and right ones that must pass.

With erf for sin, models/varying.stan is right only where its first parameter is 0.
"""

import csv

import numpy as np
import pytest

from tests.system.varying import GRADIENT, METHODS, POINTS, simulated

RIGHT, WRONG = [0.0, *POINTS[0][1:]], POINTS[1]
UNTRUSTED = "stanforge: the results of this run cannot be trusted"
EX_SOFTWARE = 70
STEPS = "adapt engaged=0 algorithm=hmc engine=static int_time=0.05 stepsize=0.01"


@pytest.fixture
def faulty(varying, runner):
    return runner.damaged(varying[0], b"= sin(", b"= erf(")


@pytest.mark.parametrize("method", ["sample", "optimize", "pathfinder", "variational"])
def test_before_any_result_the_run_starts_again_with_stans_code(varying, faulty, runner, method):
    words = f"{METHODS[method]} init=0"
    found = runner(faulty, words, STANFORGE_SELF_CHECK="milestones")
    assert found.stderr.count("differs from Stan's") == 1
    assert "starts again" in found.stderr
    expected = runner(varying[0], words, STANFORGE_FUSE=0)
    assert found.columns == expected.columns
    assert found.written.count("lp__") == 1


def test_by_default_too_the_answer_is_stans(varying, faulty, runner):
    found, expected = (runner(each, "optimize init=0") for each in (faulty, varying[1]))
    assert "differs from Stan's" in found.stderr
    for name, values in expected.columns.items():
        assert found.columns[name] == pytest.approx(values, abs=1e-6)


def test_if_every_answer_was_compared_the_run_goes_on(varying, faulty, runner):
    points = [RIGHT, WRONG]
    found = runner(faulty, GRADIENT, points=points, STANFORGE_SELF_CHECK="all")
    assert "differs from Stan's" in found.stderr and "starts again" not in found.stderr
    for name, values in runner(varying[1], GRADIENT, points=points).columns.items():
        assert found.columns[name] == pytest.approx(values, rel=1e-12)


@pytest.mark.parametrize(
    "points",
    [[RIGHT] * 200 + [WRONG], [RIGHT] * 100 + [WRONG] * 30_000 + [RIGHT] * 100],
    ids=["at the end", "on the way"],
)
def test_after_a_result_the_run_fails(faulty, runner, points):
    failed = runner(faulty, GRADIENT, points=points, status=EX_SOFTWARE)
    assert UNTRUSTED in failed.stderr and "STANFORGE_FUSE=0" in failed.stderr


@pytest.mark.parametrize(
    ("warmup", "last"), [(20, "(Warmup)"), (0, "(Sampling)")], ids=["of warm-up", "of the run"]
)
def test_a_chain_is_checked_at_the_end(varying, runner, warmup, last):
    """This kernel is wrong once an effect passes 10.25, which takes several iterations."""
    faulty = runner.damaged(varying[0], b"70.25", b"10.25")
    method = f"sample num_warmup={warmup} num_samples=20 save_warmup=1 {STEPS} init=0"
    data = simulated()
    data["y"] = [each + 20 for each in data["y"]]
    failed = runner(faulty, method, data, status=EX_SOFTWARE, STANFORGE_SELF_CHECK="milestones")
    assert UNTRUSTED in failed.stderr
    assert failed.stdout.split()[-1] == last
    assert "Elapsed Time" not in failed.written


def test_checks_grow_rare_and_change_no_draw(varying, runner):
    method = f"sample num_warmup=0 num_samples=1000 {STEPS}"

    def run(setting):
        found = runner(varying[0], method, STANFORGE_SELF_CHECK=setting)
        [profile] = csv.DictReader((runner.folder / "profile.csv").read_text().splitlines())
        return found, int(profile["autodiff_calls"])

    (checked, with_checks), (unchecked, without) = run(""), run("0")
    assert checked.columns == unchecked.columns
    assert len(unchecked.launches) > 5000
    assert 3 <= with_checks - without <= 25


@pytest.mark.parametrize(
    ("method", "scale", "shift"),
    [
        *((method, 1, 0) for method in ("sample", "optimize", "pathfinder")),
        *((method, 1e-6, 1e4) for method in ("sample", "optimize", "pathfinder")),
        ("sample", 1e6, 0),
        ("sample", 1, 1e9),
    ],
)
def test_rounding_raises_no_alarm(varying, runner, tmp_path, method, scale, shift):
    data = simulated()
    x = np.array(data["x"]) * scale + shift
    data |= {"x": x.tolist(), "y": (data["y"] + 1e3 * x).tolist()}
    (tmp_path / "init.json").write_text('{"a": 0, "b": 1000, "u": [0, 0, 0, 0]}')
    words = METHODS[method] + " algorithm=hmc engine=nuts max_depth=3" * (method == "sample")
    found = runner(varying[0], f"{words} init=init.json", data, STANFORGE_SELF_CHECK="all")
    assert "fused_rows" in found.launches
    assert "stanforge:" not in found.stderr
