"""Every scalar function, in one kernel of one row, whose data choose among them."""

import math
from dataclasses import dataclass
from string import Template

import numpy as np
import pytest

from stanforge_fusion import rules
from tests.fusion.kernels import exact, rule_cases
from tests.fusion.kernels.sweeps import Kernel

# With the value left out of the sum, only a failed check makes that NaN. The branch on `reached`
# keeps the checks of integers, which the compiler would otherwise leave to Stan's first run.
PROGRAM = Template("""
functions { $functions }
data { int N, which, is_added; array[N] int i0, i1; }
parameters { vector[N] x0, x1, x2, reached; }
model {
  for (n in 1 : N) {
    real value = 0;
    if (reached[n] > 0) { $calls }
    if (is_added) target += value;
  }
}
""")


@dataclass(frozen=True)
class Call:
    name: str
    gives: str
    case: rule_cases.Case
    numbers: tuple = ()
    """Further arguments, which are written in the program."""

    @property
    def variables(self):
        kinds = ("i" if isinstance(each, int) else "x" for each in self.case.points[0])
        return [f"{kind}{at}" for at, kind in enumerate(kinds)]

    def __str__(self):
        return f"{self.gives} {self.name}({', '.join(map(str, [*self.variables, *self.numbers]))})"


CALLS = [
    *(Call(name, "real", case) for (name, _), case in rule_cases.REALS.items()),
    *(Call(name, "int", case) for (name, _), case in rule_cases.INTEGERS.items()),
    *(
        Call(name, "real", rule_cases.REALS[meant])
        for meant, names in rule_cases.SYNONYMS.items()
        for name in names
    ),
    *(Call(name, "real", case, (it,)) for (name, it), case in rule_cases.WITH_NUMBER.items()),
]


@pytest.fixture(scope="module")
def run(device, translated):
    """Some rules have names that only stanc can write, so they are put into the MIR."""
    functions, calls = [], []
    for at, call in enumerate(CALLS):
        kinds = [{"i": "int", "x": "real"}[it[0]] for it in call.variables]
        kinds += ["data real"] * len(call.numbers)
        declared = ", ".join(f"{kind} a{place}" for place, kind in enumerate(kinds))
        functions.append(f"{call.gives} rule{at}({declared});")
        given = ", ".join([*(f"{it}[n]" for it in call.variables), *map(str, call.numbers)])
        calls.append(f"if (which == {at}) value = rule{at}({given});")
    program = PROGRAM.substitute(functions="\n".join(functions), calls="\n".join(calls))
    text = " ".join(translated(program).split())
    for at, call in enumerate(CALLS):
        text = text.replace(f"(UserDefined rule{at} FnPlain)", f"(StanLib {call.name} FnPlain AoS)")
    kernel = Kernel(device, text)

    def at_point(call, point, is_added=1):
        given = dict.fromkeys(("i0", "i1", "x0", "x1", "x2", "reached"), (1,))
        given |= {name: [value] for name, value in zip(call.variables, point, strict=True)}
        return kernel(given | {"N": 1, "which": CALLS.index(call), "is_added": is_added})

    return at_point


def test_every_rule_has_a_case():
    assert rules.REALS.keys() == rule_cases.REALS.keys()
    assert rules.INTEGERS.keys() == rule_cases.INTEGERS.keys()
    assert set(rules.SYNONYMS) == {it for names in rule_cases.SYNONYMS.values() for it in names}
    special = {("pow", it) for it in rules.POWERS} | {(it, 1) for it in rules.WITH_DATA_SECOND}
    assert special <= rule_cases.WITH_NUMBER.keys()


def test_every_rule_that_can_throw_has_a_point_where_it_does():
    for table, cases in ((rules.REALS, rule_cases.REALS), (rules.INTEGERS, rule_cases.INTEGERS)):
        throwing = {key for key, rule in table.items() if rule.needs}
        assert throwing == {key for key, case in cases.items() if case.refused}


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_the_value_and_each_derivative(run, call):
    def function(**given):
        return call.case.function(*(given[name][0] for name in call.variables))

    for point in call.case.points:
        variables = {name: [value] for name, value in zip(call.variables, point, strict=True)}
        exact.check(
            run(call, point), function, variables, variables if call.gives == "real" else ()
        )
        assert run(call, point, is_added=0).sum == 0, point


@pytest.mark.parametrize("call", [it for it in CALLS if it.case.edges], ids=str)
def test_a_kink_or_a_limit_is_stans_and_does_not_throw(run, call):
    for point, *expected in call.case.edges:
        answer = run(call, point)
        found = [answer.sum, *(answer.gradient[name][0] for name in call.variables)]
        np.testing.assert_allclose(
            found[: len(expected)], expected, 1e-14, 1e-15, err_msg=str(point)
        )
        assert run(call, point, is_added=0).sum == 0, point


@pytest.mark.parametrize("call", [it for it in CALLS if it.case.refused], ids=str)
def test_the_sum_is_nan_where_stan_throws(run, call):
    for point in call.case.refused:
        assert math.isnan(run(call, point, is_added=0).sum), point
