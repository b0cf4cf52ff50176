"""The patches' own code, as it is and under the address and undefined-behaviour sanitisers."""

import pytest

from tests.native.building import findings


def test_buffers_are_reused_safely_and_within_a_bound(checks):
    found = findings(checks, "pool")
    assert 200 < found.pop("idle_megabytes") <= 256
    assert found == {"lent_while_shared": 0, "clashes": 0}


def test_a_matrix_that_the_device_cannot_hold_says_what_to_do(checks):
    assert findings(checks, "full_device", POCL_MEMORY_LIMIT="1") == {"right": 1}


def test_tiles_cover_a_matrix_of_any_shape(checks):
    assert findings(checks, "tiles") == {"wrong": 0}


def test_a_distribution_of_arguments_on_the_device_is_the_cpus(checks):
    assert findings(checks, "arguments_on_the_device") == {"worst": pytest.approx(0, abs=1e-12)}
