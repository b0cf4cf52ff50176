"""Values and derivatives against mpmath, on the edges of domains and at large arguments."""

import functools

import numpy as np
import pytest

from tests.fusion.kernels.edges import programs, truth
from tests.fusion.kernels.edges.cases import FIRST_ORDER, HIGHER_ORDER
from tests.system.native import program
from tests.system.tiny import UNOPTIMISED

FUSED = [each for each in FIRST_ORDER if each.fused]


@pytest.fixture(scope="module")
def on_cpu(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("edges")
    main = f"CMDSTAN_MAIN={programs.write_cpp(folder)}"
    return functools.partial(
        programs.on_cpu, program(built(), "location", folder, main, UNOPTIMISED)
    )


@pytest.fixture(scope="module")
def in_kernel(device):
    """A kernel is compiled again for each length of its loops, so those with loops stand alone."""
    shared = programs.in_kernel(device, [it for it in FUSED if "vector_of" not in it.text])
    return lambda case: programs.in_kernel(device, [case]) if "vector_of" in case.text else shared


def is_near(found, right, case, point):
    """A sampler moves most parameters on the log scale, which multiplies their derivatives."""
    sizes = np.abs([1, *(point[at] or 1 for at in case.parameters)])
    return all(abs(found - right) <= 1e-10 * abs(right) + 1e-11 / sizes)


@pytest.mark.parametrize("case", FIRST_ORDER, ids=str)
def test_on_the_cpu(on_cpu, case):
    rights = [truth.gradient(case, point) for point in case.points]
    misses = []
    for form in programs.forms_of(case):
        answers = on_cpu("gradient_of", form, case.points)
        for point, answer, right in zip(case.points, answers, rights, strict=True):
            found = answer[[0, *(1 + at for at in case.parameters)]]
            if not is_near(found, right, case, point):
                misses.append(f"{form} at {point} is {right}, and is off by {found - right}")
    assert not misses, "\n".join(misses)


@pytest.mark.parametrize("case", FUSED, ids=str)
def test_in_a_kernel_which_leaves_nothing_to_the_cpu(in_kernel, case):
    kernel = in_kernel(case)
    for point in case.points:
        found, right = kernel(case, point), truth.gradient(case, point)
        assert is_near(found, right, case, point), (point, found - right)


@pytest.mark.parametrize("case", HIGHER_ORDER, ids=str)
def test_to_the_third_order_as_laplace_marginal_needs(on_cpu, case):
    direction = [0.3 * (1 + at) * (at in case.parameters) for at in range(len(case.variables))]
    lines = [(*point, *direction) for point in case.points]
    rights = [truth.along(case, point, direction) for point in case.points]
    for form in programs.forms_of(case, ["repeated"]):
        found = on_cpu("along_a_line", form, lines)
        np.testing.assert_allclose(found, rights, 1e-8, 1e-8, err_msg=form)
