"""Two processes share the tests, a lane at a time. Tests that could disturb each other share one.

The longest lanes start first, and the unit tests, which have none, fill the time that is left.
"""

from pathlib import Path

_ORDER = ("docker", "prefix", "suite", "answers", "fusion", "native", None)
_FUSION = Path(__file__).with_name("fusion")
# These only compile and run programs of their own.
_BESIDE_THE_PREFIX = {
    "test_exact_densities": "suite",
    "test_fusion_cuda": "suite",  # which installs ptxas
    "test_launch_sizes": "suite",
    "test_matrix": "suite",
    "test_device_code": "answers",
    "test_same_answers": "answers",
    "test_fusion": "fusion",
    "test_fusion_methods": "fusion",
    "test_self_check": "fusion",
    "test_wsl_driver": "fusion",
    "test_fusion_generated": "fusion",
    "test_sharing": "native",
    "test_additions": "native",
    "test_sanitisers": "native",
    "test_repairs": "native",
}
DISTURBING = ("test_build", "test_make_local", "test_r", "test_switches")


def lane_of(item):
    if item.path.is_relative_to(_FUSION):
        return "fusion" if "built" in item.fixturenames else None
    if item.path.parent.name not in ("system", "native"):
        return None
    if "client" in item.fixturenames or "docker" in item.name.partition("[")[2]:
        return "docker"
    return _BESIDE_THE_PREFIX.get(item.path.stem, "prefix")


def place(item):
    return _ORDER.index(lane_of(item)), item.path.stem not in DISTURBING
