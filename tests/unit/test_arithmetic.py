import re

import numpy as np

from provision import places
from provision.verify.device import judge_functions, judge_trips
from stanforge_inside.answers import Trips
from stanforge_inside.probes.arithmetic import FUNCTIONS, arguments, worst_result

# The rest of the maths functions in OpenCL's specification.
OTHERS = (
    "acospi asinpi atanpi atan2pi copysign cospi exp10 fract frexp ilogb ldexp lgamma_r logb mad "
    "maxmag minmag modf nextafter pown powr remainder remquo rootn rsqrt sincos sinpi tanpi"
)


def test_every_function_that_a_kernel_calls_is_compared():
    files = [*places.INSIDE.glob("native/**/*.cl"), *places.INSIDE.glob("fusion/**/*.cl")]
    files += places.INSIDE.glob("fusion/**/*.py")
    called = {name for file in files for name in re.findall(r"(?<![\w.])(\w+)\(", file.read_text())}
    assert {"fmod", "lgamma"} <= called & FUNCTIONS.keys()
    assert not called & set(OTHERS.split())


def test_a_remainder_from_a_rounded_quotient_is_caught():
    x, y, _ = arguments()
    with np.errstate(all="ignore"):
        exact, rough = np.fmod(x, y), x - np.trunc(x / y) * y
    assert judge_functions([worst_result("fmod", exact)]).status == "pass"
    outcome = judge_functions([worst_result("fmod", each) for each in (exact, rough)])
    assert outcome.status == "fail" and outcome.detail.startswith("fmod(")


def test_a_trip_counts_only_if_every_launch_ran():
    assert "take 140 µs" in judge_trips(Trips(301, 140.2)).detail
    assert judge_trips(Trips(0, 1.0)).status == "fail"
