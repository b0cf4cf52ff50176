"""Values and finite differences, in enough digits to be exact as doubles."""

import mpmath
import numpy as np


def value_and_gradient(function, variables, parameters):
    """`function` takes the variables by name. Reals reach it as mpmath's."""
    with mpmath.workdps(60), np.errstate(invalid="ignore"):
        given = {}
        for name, value in variables.items():
            array = np.asarray(value)
            convert = int if array.dtype.kind == "i" else mpmath.mpf
            given[name] = np.array(np.frompyfunc(convert, 1, 1)(array), object)

        def evaluate():
            return function(**{name: array[()] for name, array in given.items()})

        value, gradient = evaluate(), {name: np.zeros(given[name].shape) for name in parameters}
        for name in parameters:
            for index in np.ndindex(given[name].shape):
                before = given[name][index]
                step = (min(abs(before), 1) or 1) * mpmath.mpf(10) ** -25
                given[name][index] = before + step
                gradient[name][index] = (evaluate() - value) / step
                given[name][index] = before
        return float(value), gradient


def check(answer, function, variables, parameters):
    """A parameter that the kernel does not read has no derivative."""
    value, gradient = value_and_gradient(function, variables, parameters)
    about = f"at {variables}"[:500]
    np.testing.assert_allclose(answer.sum, value, 1e-11, 1e-13, err_msg=about)
    for name, exact in gradient.items():
        found = answer.gradient.get(name, 0)
        np.testing.assert_allclose(found, exact, 1e-10, 1e-12, err_msg=f"by {name} {about}")
