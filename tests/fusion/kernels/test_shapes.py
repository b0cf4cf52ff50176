"""The derivatives reach the right parameters, whether a work-item holds them or writes them out."""

import functools
import re

import pytest

from tests.fusion.kernels import exact, shapes
from tests.fusion.kernels.sweeps import Kernel

LAYOUTS = ("held", "slopes", "indexed")


@pytest.fixture(scope="module")
def kernel(device):
    return functools.cache(lambda shape: Kernel(device, device.translated(shape.program)))


def checked(kernel, shape, given, layout="held"):
    answer = kernel(shape)(given, layout=layout)
    read = [it for it in shapes.PARAMETERS if re.search(rf"\b{it}\b", shape.model)]
    exact.check(answer, shape.total, given, read)
    return answer


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", shapes.GATHERS)
def test_a_gather_with_uneven_empty_and_twice_named_levels(kernel, name, layout):
    given = shapes.drawn()
    if layout == "held" and "R[" in shapes.GATHERS[name].model:  # more levels would not be held
        given |= {"G": 2, "R": given["R"][:2], "A": given["A"][:2]}
        given |= {it: 1 + given[it] % 2 for it in "gh"}
    assert bool(checked(kernel, shapes.GATHERS[name], given, layout).slopes) == (layout == "slopes")


@pytest.mark.parametrize(
    ("columns", "layout"),
    [(0, "held"), (3, "held"), (3, "slopes"), (35, "slopes"), (35, "indexed")],
)
@pytest.mark.parametrize("name", shapes.PRODUCTS)
def test_a_narrow_or_wide_product_has_two_slopes_whatever_its_width(kernel, name, columns, layout):
    given = shapes.drawn(rows=19, levels=max(6, columns), columns=columns)
    slopes = checked(kernel, shapes.PRODUCTS[name], given, layout).slopes
    assert slopes in ((2, 4, 6) if layout == "slopes" else (0,))


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        (name, it)
        for at, name in enumerate(shapes.WITHIN_A_ROW)
        for it in ("held", LAYOUTS[1 + at % 2])
    ],
)
def test_loops_and_arrays_within_a_row(kernel, name, layout):
    checked(kernel, shapes.WITHIN_A_ROW[name], shapes.drawn(), layout)


def test_a_parameter_that_a_loop_reads_in_every_pass_has_one_slope(kernel):
    shape = shapes.WITHIN_A_ROW["a level's value in every pass"]
    assert checked(kernel, shape, shapes.drawn(), "slopes").slopes == 1


@pytest.mark.parametrize("level", [0, 7, -(2**31)])
def test_the_survey_refuses_one_bad_index(kernel, level):
    given = shapes.drawn(levels=6)
    given["h"][-1] = level
    assert kernel(shapes.GATHERS["vectorised"])(given) is None


def test_the_survey_allows_a_bad_index_in_a_row_that_the_data_skip(kernel):
    given = shapes.drawn()
    given["g"][given["m"] == 0] = 0
    checked(kernel, shapes.GATHERS["in branches"], given)


def test_the_survey_refuses_a_while_loop_that_does_not_end(kernel):
    given = shapes.drawn()
    given["m"][-1] = 2**31 - 1
    assert kernel(shapes.WITHIN_A_ROW["a while loop that reads nothing"])(given) is None
