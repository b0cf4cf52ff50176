"""Every scalar function: its value, each derivative, and where Stan throws."""

import math

import numpy as np
import pytest

from stanforge_fusion.library import rules
from tests.fusion.kernels import exact, rule_cases
from tests.fusion.kernels.rule_program import CALLS, runner


@pytest.fixture(scope="module")
def run(device):
    return runner(device)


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


def test_inv_logit_is_rounded_as_stans_is_near_one(run):
    """One unit in the last place would show in log1m(inv_logit(x)), and fail the self-check."""
    [call] = (it for it in CALLS if it.case is rule_cases.REALS["inv_logit", 1])
    for x in np.linspace(18, 37, 60).tolist():
        assert run(call, (x,)).sum == 1 / (1 + math.exp(-x)), x


@pytest.mark.parametrize("call", [it for it in CALLS if it.case.refused], ids=str)
def test_the_sum_is_nan_where_stan_throws(run, call):
    for point in call.case.refused:
        assert math.isnan(run(call, point, is_added=0).sum), point
