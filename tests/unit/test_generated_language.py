import pytest

from tests.generated.language.constructs import CONSTRUCTS, constructs_of
from tests.generated.language.programs import generate


@pytest.fixture(scope="module")
def programs():
    return [generate(seed) for seed in range(1, 501)]


def test_a_quarter_of_a_full_run_has_every_construct(programs):
    assert set().union(*(constructs_of(each.text) for each in programs)) == set(CONSTRUCTS)


def test_a_plain_program_has_only_its_own_constructs():
    plain = "if (which == 1) { for (n in 1:N) { y[n] ~ normal(a, 1); } }"
    assert constructs_of(plain) == {"for"}


def test_a_seed_gives_one_program_and_the_next_gives_another(programs):
    assert generate(7) == programs[6]
    assert len({each.model.partition("{")[2] for each in programs}) > 0.95 * len(programs)
