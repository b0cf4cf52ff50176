"""Every cdf against mpmath, in a generated kernel and in the CPU build of the same program."""

import math
from contextlib import closing
from random import Random

import mpmath
import numpy as np
import pytest

from stanforge_fusion.library import densities
from stanforge_inside.probes.conformance.evaluator import MAIN, Evaluator
from tests.fusion.kernels import exact
from tests.fusion.kernels.sweeps import Kernel
from tests.fusion.kernels.true_tails import FAMILIES, hard_point, log_tail
from tests.system.native import make
from tests.system.tiny import UNOPTIMISED

KINDS = ("lcdf", "lccdf", "cdf")
CALLS = [(family, kind) for family in FAMILIES for kind in KINDS]
REALS = ("x0", "x1", "x2", "x3")


def names(point):
    return [f"{'i' if isinstance(each, int) else 'x'}{at}" for at, each in enumerate(point)]


def _statement(family, kind):
    first, *rest = (f"{each}[n]" for each in names(hard_point(family, Random(1))))
    call = f"{family}_{kind}({first}{' | ' * bool(rest)}{', '.join(rest)})"
    return f"if (which == {CALLS.index((family, kind))}) target += {call};\n"


def program_of(calls):
    return f"""
    data {{ int N, which; array[N] int i0, i1; }}
    parameters {{ vector[N] {", ".join(REALS)}; }}
    model {{ for (n in 1 : N) {{ {"".join(_statement(*each) for each in calls)} }} }}"""


def variables(family, kind, point):
    given = {"N": 1, "which": CALLS.index((family, kind)), "i0": [0], "i1": [0]}
    given |= {each: [0.0] for each in REALS}
    return given | {name: [value] for name, value in zip(names(point), point, strict=True)}


@pytest.fixture(scope="module")
def in_kernel(device):
    kernel = Kernel(device, device.translated(program_of(CALLS)))

    def numbers(given):
        answer = kernel(given)
        return [answer.sum, *(answer.gradient[each][0] for each in REALS)]

    return numbers


@pytest.fixture(scope="module")
def on_cpu(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tails")
    (folder / "tails.stan").write_text(program_of(CALLS))
    make(built(), folder / "tails", "STAN_OPENCL=false", f"CMDSTAN_MAIN={MAIN}", UNOPTIMISED)
    with closing(Evaluator(folder / "tails", "numbers")) as running:
        yield lambda given: running.evaluate(
            folder / "input", given | {"point": [given[each][0] for each in REALS]}
        ).numbers[:5]


def truth(family, kind, point):
    def value(**given):
        found = log_tail(family, kind == "lccdf", *(given[each] for each in names(point)))
        return mpmath.exp(found) if kind == "cdf" else found

    given = dict.fromkeys(REALS, 0.0) | dict(zip(names(point), point, strict=True))
    found, gradient = exact.value_and_gradient(value, given, REALS)
    return np.array([found, *gradient.values()]), np.abs([1, *(given[it] or 1 for it in REALS)])


def test_the_compiler_has_these_families():
    assert densities.TAILS == FAMILIES


@pytest.mark.parametrize(("family", "kind"), CALLS)
def test_the_value_and_gradient_from_the_middle_to_the_far_tails(in_kernel, on_cpu, family, kind):
    random = Random(f"{family}_{kind}")
    for point in (hard_point(family, random) for _ in range(3 if kind == "cdf" else 12)):
        right, sizes = truth(family, kind, point)
        # A sampler moves most of these on the log scale, which multiplies their derivatives.
        allowed = 1e-10 * abs(right) + 1e-13 / sizes
        for build in (in_kernel, on_cpu):
            found = build(variables(family, kind, point))
            assert all(abs(found - right) <= allowed), (point, found, right)


@pytest.mark.parametrize(
    ("family", "kind", "point"),
    [
        ("normal", "lccdf", [9.0, 0.0, 1.0]),
        ("normal", "lcdf", [-300.0, 0.0, 1.0]),
        ("gamma", "lccdf", [120.0, 100.0, 1.0]),
        ("gamma", "lcdf", [0.001, 400.0, 1.0]),
        ("poisson", "lccdf", [400, 2.0]),
        ("student_t", "lcdf", [1e-3, 4.0, 1e-3, 2.0]),
        ("beta", "lccdf", [0.5, 1.0, 3.0]),
    ],
    ids=str,
)
def test_where_stans_formulas_fail_or_ours_change(in_kernel, on_cpu, family, kind, point):
    right, _ = truth(family, kind, point)
    for build in (in_kernel, on_cpu):
        np.testing.assert_allclose(build(variables(family, kind, point)), right, 1e-11, 1e-13)


@pytest.mark.parametrize(
    ("family", "kind", "point"),
    [
        ("normal", "lcdf", [math.inf, 0.5, 2.0]),
        ("student_t", "lccdf", [-math.inf, 3.0, 0.5, 2.0]),
        ("lognormal", "lccdf", [0.0, 0.5, 2.0]),
        ("weibull", "lccdf", [0.0, 0.5, 2.0]),
        ("gamma", "lcdf", [math.inf, 0.5, 2.0]),
        ("beta", "lcdf", [1.0, 0.5, 2.0]),
        ("poisson", "lccdf", [-1, 2.0]),
        ("binomial", "lcdf", [7, 7, 0.3]),
    ],
    ids=str,
)
def test_a_bound_that_cuts_nothing_off_adds_nothing(in_kernel, on_cpu, family, kind, point):
    for build in (in_kernel, on_cpu):
        assert list(build(variables(family, kind, point))) == [0] * 5


@pytest.mark.parametrize("family", FAMILIES)
def test_a_bad_argument_is_left_to_stan_which_refuses_it(in_kernel, on_cpu, family):
    point = hard_point(family, Random(1))
    spoilt = [
        [*point[:at], math.nan, *point[at + 1 :]]
        for at, it in enumerate(point)
        if isinstance(it, float)
    ]
    for bad in spoilt + [[*point[:-1], -1.0]] * (family != "std_normal"):
        given = variables(family, "lcdf", bad)
        assert math.isnan(in_kernel(given)[0]) and not len(on_cpu(given)), bad
