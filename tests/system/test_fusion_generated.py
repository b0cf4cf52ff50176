"""Programs that the generators make of sums over rows, and of near misses."""

import re

import pytest

from tests.cli import CHECKOUT
from tests.system.test_same_answers import generated

pytestmark = pytest.mark.slow


def test_a_generated_program_is_fused_and_agrees(stanforge, built):
    printed = generated(stanforge, built(), "--kind", "rows", "--seed", 2, "--programs", 1)
    assert re.search(r"^1 programs, \d+ inputs.*\n0 differences", printed, re.MULTILINE), printed
    assert int(re.search(r"(\d+) with a fused kernel", printed)[1]) >= 20, printed


def test_programs_of_mixed_constructs_are_fused_and_agree(stanforge, built):
    command = "python", "-B", "-m", "tests.generated.language", "--seed", 1, "--programs", 39
    printed = stanforge("run", "--env", built().name, "--", *command, cwd=CHECKOUT).stdout
    counts = re.search(r"^39 programs, (\d+) fused, (\d+) fused and refused", printed, re.MULTILINE)
    assert printed.endswith("\n0 differences\n") and counts, printed
    assert int(counts[1]) >= 30 and int(counts[2]) >= 5, printed
