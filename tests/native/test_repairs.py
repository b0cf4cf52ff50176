"""Each patch has a check that passes with it, and fails on Stan as it comes."""

import re
from pathlib import Path

import pytest

from provision import places
from provision.recipe.patches import patch_names
from tests.native.building import HERE, compile_checks, findings

CHECKED = re.findall(r"^CHECK\((\w+)\)", (HERE / "repairs.hpp").read_text(), re.MULTILINE)
# These mend what is not Stan Math's headers, or what shows only with a precompiled header.
CHECKED_ELSEWHERE = {
    "chains-in-turn": "test_stan_changes.py::test_chains_as_threads_are_right",
    "cuda-erf": "test_cuda_compiles.py::test_erf_compiles_with_our_change_and_not_without",
    "kernel-strings": "test_verify.py::test_a_sound_environment_passes_whatever_the_shell_exports",
}


@pytest.fixture(scope="module")
def unpatched(built, tmp_path_factory):
    stock = Path(built("pocl-cpu", "prefix", "--stock").location, "bin/cmdstan")
    out = tmp_path_factory.mktemp("native") / "unpatched"
    return compile_checks(built(), out, "-w", "-DSTOCK", cmdstan=stock)


def test_every_patch_has_a_check():
    assert {name.replace("_", "-") for name in CHECKED} | {*CHECKED_ELSEWHERE} == {*patch_names()}
    for file, test in (each.split("::") for each in CHECKED_ELSEWHERE.values()):
        assert f"def {test}(" in (HERE.parent / "system" / file).read_text()


def test_no_patch_leans_on_another_and_the_library_on_none():
    for path in (*places.INSIDE.glob("patches/*/*"), *places.INSIDE.glob("native/stanforge/*.?pp")):
        text = path.read_text() if path.is_file() else ""
        for header in re.findall(r"<stanforge/patches/(.*?)>", text):
            assert path.with_name(header).exists(), path


@pytest.mark.parametrize("name", CHECKED)
def test_it_is_right_with_the_patch(checks, name):
    assert findings(checks, name) == {"right": 1}


def test_no_launch_is_left_unsized(plain, refusing_unsized):
    assert findings(plain, "launch_sizes", LD_PRELOAD=refusing_unsized) == {"right": 1}


@pytest.mark.slow
@pytest.mark.parametrize("name", CHECKED)
def test_it_is_wrong_without(unpatched, refusing_unsized, name):
    preloaded = {"LD_PRELOAD": refusing_unsized} if name == "launch_sizes" else {}
    found = findings(unpatched, name, **preloaded)
    crash = {"glm_messages": "Assertion", "launch_sizes": "CL_INVALID_WORK_GROUP_SIZE"}.get(name)
    assert crash in found["failure"] if crash else found == {"right": 0}
