"""Programs that the generator makes of sums over rows, and of near misses."""

import re

import pytest

from tests.system.test_same_answers import generated


@pytest.mark.slow
def test_a_generated_program_is_fused_and_agrees(stanforge, built):
    printed = generated(stanforge, built(), "--kind", "rows", "--seed", 2, "--programs", 1)
    assert re.search(r"^1 programs, \d+ inputs.*\n0 differences", printed, re.MULTILINE), printed
    assert int(re.search(r"(\d+) with a fused kernel", printed)[1]) >= 20, printed
