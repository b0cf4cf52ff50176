"""The functions that a kernel sums as a series, against mpmath."""

import math

import mpmath as mp
import numpy as np
import pytest

from tests.fusion.kernels import exact
from tests.fusion.kernels.sweeps import Kernel

_FRAME = """
data {{ int N; array[N] int k; }}
parameters {{ vector[N] v, z, w, d; }}
model {{ for (n in 1 : N) target += {}; }}
"""
BESSEL = {
    "log_modified_bessel_first_kind(v[n], z[n] * k[n])": lambda k, v, z: mp.besseli(v, z * k),
    "log(modified_bessel_first_kind(-k[n], z[n]))": lambda k, v, z: mp.besseli(k, z),
    "log(modified_bessel_second_kind(k[n], z[n]))": lambda k, v, z: mp.besselk(k, z),
}
PLAIN_BESSEL = {
    "bessel_first_kind(k[n], -z[n])": lambda k, z: mp.besselj(k, -z),
    "bessel_second_kind(k[n], z[n])": mp.bessely,
}
WIENER = "wiener_lpdf(k[n] * 0.25 | v[n], z[n], w[n], d[n])"


def kernel(device, term):
    return Kernel(device, device.translated(_FRAME.format(term)))


def one_row(**numbers):
    return {"N": 1, **{name: np.array([each]) for name, each in numbers.items()}}


@pytest.mark.parametrize("term", BESSEL)
def test_a_bessel_function(device, term):
    run, random = kernel(device, term), np.random.default_rng(1)
    for z in np.geomspace(1e-6, 600, 14):
        given = one_row(k=int(random.integers(1, 12)), v=10 ** random.uniform(-2, 2), z=z)
        exact.check(
            run(given),
            lambda k, v, z, **_: mp.log(BESSEL[term](k[0], v[0], z[0])),
            given,
            "vz",
        )
    assert math.isnan(run(one_row(k=1, v=1.0, z=-1.0)).sum)


@pytest.mark.parametrize("term", PLAIN_BESSEL)
def test_a_bessel_function_that_oscillates(device, term):
    run, function = kernel(device, term), PLAIN_BESSEL[term]
    points = [(k, z) for k in (0, 1, 2, -3) for z in (1e-30, 0.7, 11.3)]
    for k, z in [*points, (40, 0.01), (-150, 140.0), (7, 9000.0)]:
        found = run(one_row(k=k, z=z))
        with mp.workdps(30):
            slope = (function(k - 1, z) - function(k + 1, z)) / 2 * (-1 if "-z" in term else 1)
            right = [float(function(k, z)), float(slope)]
        np.testing.assert_allclose([found.sum, *found.gradient["z"]], right, 1e-10, err_msg=f"{k}")
    assert math.isnan(run(one_row(k=1, z=math.nan)).sum)


def test_a_bessel_function_at_0_and_where_stan_throws(device):
    first, second = (kernel(device, term) for term in PLAIN_BESSEL)
    assert [first(one_row(k=k, z=0.0)).sum for k in (0, 1, -2)] == [1, 0, 0]
    for k, z in ((0, 0.0), (1, -1.0), (200, 0.01)):
        assert math.isnan(second(one_row(k=k, z=z)).sum)


def _wiener(k, v, z, w, d, **_):
    """The series for late times, which converges at any."""
    [time], [boundary], [start], [drift] = k * 0.25 - z, v, 1 - w, d
    terms = (
        n * mp.exp(-((n * mp.pi / boundary) ** 2) * time / 2) * mp.sin(n * mp.pi * start)
        for n in range(1, 200)
    )
    tilt = drift * boundary * start - drift**2 * time / 2
    return tilt + mp.log(mp.pi * mp.fsum(terms) / boundary**2)


@pytest.mark.parametrize("boundary", [0.6, 1.3, 2.2, 3.0])
def test_wiener_is_as_near_as_stan_cuts_its_series(device, boundary):
    run = kernel(device, WIENER)
    for quarters in (2, 5, 14):
        given = one_row(k=quarters, v=boundary, z=0.21, w=0.37, d=-0.8)
        (value, gradient), found = exact.value_and_gradient(_wiener, given, "vzwd"), run(given)
        assert found.sum == pytest.approx(value, abs=1e-6)
        for name, each in gradient.items():
            assert found.gradient[name] == pytest.approx(each, abs=1e-4)
    assert math.isnan(run(one_row(k=1, v=boundary, z=0.3, w=0.37, d=0.0)).sum)
