"""Property tests that try a few examples in the quick loop, and all of them in `test --all`."""

import pytest
from hypothesis import given, settings

_FEW = 20


def for_all(*strategies, examples, **options):
    def decorate(check):
        @pytest.mark.parametrize("count", [_FEW, pytest.param(examples, marks=pytest.mark.slow)])
        def test(count):
            limited = settings(max_examples=count, deadline=None, **options)
            limited(given(*strategies)(check))()

        return test

    return decorate
