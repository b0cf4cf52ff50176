"""The derivatives reach the right parameters, whether a work-item holds them or writes them out."""

import functools
import re

import pytest

from tests.fusion.kernels import exact, shapes
from tests.fusion.kernels.sweeps import Kernel

held_or_not = pytest.mark.parametrize("holds", [True, False], ids=["held", "not held"])


@pytest.fixture(scope="module")
def kernel(device):
    return functools.cache(lambda shape: Kernel(device, device.translated(shape.program)))


def checked(kernel, shape, given, holds=True):
    answer = kernel(shape)(given, holds=holds)
    read = [it for it in shapes.PARAMETERS if re.search(rf"\b{it}\b", shape.model)]
    exact.check(answer, shape.total, given, read)
    return answer


@held_or_not
@pytest.mark.parametrize("name", shapes.GATHERS)
def test_a_gather_with_uneven_empty_and_twice_named_levels(kernel, name, holds):
    given = shapes.drawn()
    if holds and "R[" in shapes.GATHERS[name].model:  # more levels of a matrix would not be held
        given |= {"G": 2, "R": given["R"][:2], "A": given["A"][:2]}
        given |= {it: 1 + given[it] % 2 for it in "gh"}
    assert bool(checked(kernel, shapes.GATHERS[name], given, holds).slopes) != holds


@pytest.mark.parametrize(("columns", "holds"), [(0, True), (3, True), (3, False), (35, False)])
@pytest.mark.parametrize("name", shapes.PRODUCTS)
def test_a_narrow_or_wide_product(kernel, name, columns, holds):
    answer = checked(kernel, shapes.PRODUCTS[name], shapes.drawn(columns=columns), holds)
    assert bool(answer.slopes) != holds


@held_or_not
@pytest.mark.parametrize("name", shapes.WITHIN_A_ROW)
def test_loops_and_arrays_within_a_row(kernel, name, holds):
    checked(kernel, shapes.WITHIN_A_ROW[name], shapes.drawn(), holds)


@pytest.mark.parametrize("level", [0, 7, -(2**31)])
def test_the_survey_refuses_one_bad_index(kernel, level):
    given = shapes.drawn(levels=6)
    given["h"][-1] = level
    assert kernel(shapes.GATHERS["vectorised"])(given) is None


def test_the_survey_allows_a_bad_index_in_a_row_that_the_data_skip(kernel):
    given = shapes.drawn()
    given["g"][given["m"] == 0] = 0
    checked(kernel, shapes.GATHERS["in branches"], given)


def test_the_survey_refuses_an_array_that_is_too_long(kernel):
    given = shapes.drawn(levels=2000)
    given["m"][-1] = 1999
    assert kernel(shapes.WITHIN_A_ROW["functions of a short vector"])(given) is None
