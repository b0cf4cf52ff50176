"""Asking for OpenCL changes only the speed."""

import math
import re
import subprocess

import pytest

from tests.cli import CHECKOUT
from tests.generated.programs import generate
from tests.system.breaking import broken
from tests.system.native import program
from tests.system.test_device_code import gradient, run
from tests.system.tiny import UNFUSED, UNOPTIMISED

B = [1, 3, -1, 2, 4, -2]
TWO = {"y": [1, 2]}
POISSON = 2 * 1 + 4 * 1.3 + 0.7 - sum(map(math.exp, (1, 1.3, 0.7)))


_NAMES = ("STAN_OPENCL=true", "STANCFLAGS=--Oexperimental", UNOPTIMISED)
_BUILDS = {
    "fused": ["STAN_OPENCL=true"],
    "cpu": ["STAN_OPENCL=false"],
}


@pytest.fixture(scope="module", params=_BUILDS)
def once_wrong(built, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("once")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STANFORGE_HOST_LIMIT", "0")
        yield program(built(), "once_wrong", folder, UNOPTIMISED, *_BUILDS[request.param])


@pytest.mark.parametrize(
    ("which", "a", "position", "right"),
    [
        pytest.param(1, 0, 0, -2.5115853, id="transposed weights"),
        pytest.param(
            2, 2e-5, 1, 31800 / 2e-5 - (318e7 - 31800) / (1 - 2e-5), id="counts past 2^31"
        ),
        pytest.param(3, 0.1, 0, -3.2151174, id="tiny shape"),
        pytest.param(4, math.log(1e16), 0, POISSON - math.log(2 * 24), id="large phi"),
        pytest.param(11, 0, 0, math.log(1 / 2 * 2 / 4 * 3 / 8), id="weights that are a product"),
        pytest.param(5, 21, 1, math.exp(-21), id="far tail"),
        pytest.param(8, 1, 1, 7 - sum(map(math.exp, (1, 1.3, 0.7))), id="large phi as data"),
    ],
)
def test_the_right_value(once_wrong, which, a, position, right):
    numbers, _ = gradient(once_wrong, [a, *B], {"which": which})
    assert numbers[position] == pytest.approx(right, rel=2e-8, abs=0)


def test_a_large_phi_in_the_data_leaves_the_density_its_digits(once_wrong):
    first, second = (gradient(once_wrong, [a, *B], {"which": 8})[0][0] for a in (1, 0))
    at_zero = 4 * 0.3 - 0.3 - sum(map(math.exp, (0, 0.3, -0.3)))
    assert first - second == pytest.approx(POISSON - at_zero, rel=1e-10)


@pytest.mark.parametrize(
    ("which", "message"),
    [
        (6, "normal_lpdf: Scale parameter is -0.5"),
        (7, r"binomial_lpmf: Successes variable[1] is 2"),
        (9, "binomial_logit_glm_lpmf: Matrix of independent variables[1, 1] is nan"),
    ],
)
def test_a_refusal_is_stans_own(once_wrong, which, message, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        gradient(once_wrong, [-0.5, *B], {"which": which})
    assert message in "".join(capfd.readouterr())


def test_a_mean_that_overflows_is_flat_where_the_target_is(once_wrong):
    numbers, _ = gradient(once_wrong, [800, *B], {"which": 10})
    assert (numbers[0], numbers[1]) == (pytest.approx(-math.pi / 2), 0)


@pytest.fixture(scope="module")
def names(built, tmp_path_factory):
    return program(built(), "names", tmp_path_factory.mktemp("names"), *_NAMES)


def test_any_name_and_any_optimisation_builds(built, names, monkeypatch):
    monkeypatch.setenv("STANFORGE_HOST_LIMIT", "0")
    numbers, kernels = gradient(names, [0], TWO, built().location)
    assert numbers.tolist() == [-2.5 - 0.625, 6.75]
    assert "fused_rows" in kernels


def test_without_the_row_compiler_any_name_builds_and_nothing_is_launched(
    built, tmp_path, monkeypatch
):
    monkeypatch.setenv("STANFORGE_HOST_LIMIT", "0")
    unfused = program(built(), "names", tmp_path, *_NAMES, UNFUSED)
    numbers, kernels = gradient(unfused, [0], TWO, built().location)
    assert (numbers.tolist(), kernels) == ([-2.5 - 0.625, 6.75], [])


def test_generated_quantities_never_use_the_device(built, names, monkeypatch):
    monkeypatch.setenv("STANFORGE_HOST_LIMIT", "0")
    assert run(names, "sample num_warmup=0 num_samples=5 adapt engaged=0", TWO, built().location)[1]
    draws = names.with_name("output.csv").rename(names.with_name("draws.csv"))
    made, kernels = run(names, f"generate_quantities fitted_params={draws}", TWO, built().location)
    assert (made.shape, kernels) == ((5, 2), [])


def generated(stanforge, record, *options, status=0):
    command = ["python", "-B", "-m", "tests.generated", *options]
    return stanforge(
        "run", "--env", record.name, "--", *command, cwd=CHECKOUT, status=status
    ).stdout


@pytest.mark.slow
def test_generated_programs_agree(stanforge, built):
    printed = generated(stanforge, built(), "--seed", 2, "--programs", 2)
    assert re.search(r"^2 programs, \d+ inputs.*\n0 differences", printed, re.MULTILINE), printed


@pytest.mark.slow
def test_the_generator_catches_what_the_self_check_allows(stanforge, built, namespaces, tmp_path):
    product = re.compile(r"^\w+ ~ \w+\(.*\(X \* b / K\)")
    seed = next(
        seed
        for seed in range(1000)
        if seed % 4 != 3  # which would leave small inputs on the CPU
        and generate(seed).stanc_flag == "--O0"
        and any(map(product.match, generate(seed).statements))
    )
    mutant = broken(stanforge, built(), "wrong-gradient", tmp_path)
    printed = generated(mutant, built(), "--seed", seed, "--programs", 1, status=1)
    assert re.search(r"X \* b / K.*\n  number \d+ is", printed), printed
