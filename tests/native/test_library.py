"""Our C++ library, as it is and under the address and undefined-behaviour sanitisers."""

import os

from tests.native.building import findings


def test_buffers_are_reused_safely_and_within_a_bound(checks):
    found = findings(checks, "pool")
    assert 200 < found.pop("idle_megabytes") <= 256
    assert found == {"lent_while_shared": 0, "clashes": 0}


def test_a_turn_is_respected_but_lapses(checks, tmp_path):
    shared = tmp_path / f"stanforge-{os.geteuid()}-card"
    found = findings(checks, "turns", "card", shared, STANFORGE_SHARED_FOLDER=str(tmp_path))
    assert found.pop("waited_ms") >= 49
    assert found == {"deadline": 0}, "a process that is mostly on the CPU holds no turn"


def test_tiles_cover_a_matrix_of_any_shape(checks):
    assert findings(checks, "tiles") == {"wrong": 0}


def test_densities_agree_with_stans_on_both_sides_of_each_limit(checks):
    found = findings(checks, "densities")
    assert found.pop("worst") < 1e-12
    assert found == {"left_to_the_cpu": 0}
