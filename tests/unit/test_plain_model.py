"""`explain` takes its model with no option before it."""

import pytest

from provision.commands.line import name_the_model


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("explain m.stan", "explain --model m.stan"),
        ("explain --json m.stan --env e", "explain --json --model m.stan --env e"),
        ("explain --include-paths a m.stan", "explain --include-paths a --model m.stan"),
        ("build explain --target=t m.stan", "build explain --target=t --model m.stan"),
        ("explain --model m.stan verify", "explain --model m.stan verify"),
        ("explain --fit f.csv", "explain --fit f.csv"),
        ("bench m.stan", "bench m.stan"),
    ],
)
def test_the_plain_word_is_the_model(typed, meant):
    assert name_the_model(typed.split()) == meant.split()
