"""Each patch has a check that passes with it, and fails on Stan as it comes."""

import re
import subprocess
from pathlib import Path

import pytest

from provision import places
from provision.recipe.patches import patch_names
from tests.native.building import HERE, compile_checks, findings

CHECKED = re.findall(r"^CHECK\((\w+)\)", (HERE / "repairs.hpp").read_text(), re.MULTILINE)
# These mend what is not Stan Math's headers, or what shows only with a precompiled header.
CHECKED_ELSEWHERE = {
    "boost-start-up": "native/test_repairs.py::test_only_what_is_called_is_compiled",
    "chains-in-turn": "system/test_stan_changes.py::test_chains_as_threads_fail_without_turns",
    "cuda-maths": "system/test_cuda_compiles.py::test_erf_and_fmod_need_our_change",
    "late-opencl": "system/test_precompile.py::test_a_header_has_all_of_stans_opencl",
    "data-input": "system/test_data_and_draws.py::test_json_is_read_as_it_was_written",
    "gradient-time": "system/test_data_and_draws.py::test_a_gradients_time_is_not_the_first_ones",
    "fast-warmup": "system/test_warmup.py::test_the_posterior_is_right_for_fewer_gradients",
    "one-main": "system/test_precompile.py::test_one_main_object_serves_the_cpu_and_opencl",
    "output-size": "system/test_draws.py::test_a_large_output_is_announced",
    "run-milestones": "system/test_self_check.py::test_a_chain_is_checked_at_the_end",
    "untaped-gradient": "system/test_long_parameters.py::test_the_sampler_takes_stans_steps",
    "kernel-strings": "native/test_repairs.py::test_precompiled_kernels_lose_their_source_without",
}


@pytest.fixture(scope="module")
def stock_cmdstan(built):
    return Path(built("pocl-cpu", "prefix", "--stock").location, "bin/cmdstan")


@pytest.fixture(scope="module")
def unpatched(built, stock_cmdstan, tmp_path_factory):
    out = tmp_path_factory.mktemp("native") / "unpatched"
    return compile_checks(built(), out, "-w", "-DSTOCK", cmdstan=stock_cmdstan)


def test_every_patch_has_a_check():
    assert {name.replace("_", "-") for name in CHECKED} | {*CHECKED_ELSEWHERE} == {*patch_names()}
    for file, test in (each.split("::") for each in CHECKED_ELSEWHERE.values()):
        assert f"def {test}(" in (HERE.parent / file).read_text()


def test_no_patch_leans_on_another_and_the_toolchain_on_nothing_of_a_runtime():
    inside = places.INSIDE
    for path in (*inside.glob("patches/*/*.*"), *inside.glob("native/stanforge/densities/*")):
        for folder, header in re.findall(r"<stanforge\\?/(\w+)\\?/(.*?)>", path.read_text()):
            base = "lean-sampler" if path.parent.name == "fast-warmup" else path.parent.name
            homes = (path.parent, inside / "patches" / base)  # the fast warm-up has no NUTS itself
            assert folder == "densities" or any((it / header).exists() for it in homes), path


def test_what_the_cpu_and_opencl_share_does_not_depend_on_which_is_built():
    """The main object and the precompiled header are made without STAN_OPENCL."""
    for path in places.INSIDE.glob("patches/*/*.hpp"):
        text = path.read_text()
        if "def STAN_OPENCL" in text and path.name != "on_host.hpp":
            assert "[[gnu::weak]]" in text.partition("#else")[2], path


def test_each_folder_of_the_library_includes_only_those_below_it():
    layers = ["patches", "densities", "device", "sharing", "dense", "fused", "pointwise"]
    for path in places.INSIDE.glob("native/stanforge/*/*"):
        included = re.findall(r"<stanforge/(\w+)/", path.read_text())
        assert set(included) <= set(layers[: layers.index(path.parent.name) + 1]), path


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


@pytest.mark.slow
def test_the_sampler_takes_the_steps_of_stock_stan(plain, unpatched):
    ours, stock = (findings(each, "lean_sampler", "digests") for each in (plain, unpatched))
    assert ours == stock
    assert set(ours) == {"nuts", "static"}


@pytest.mark.slow
def test_precompiled_kernels_lose_their_source_without(built, stock_cmdstan, tmp_path):
    ours = Path(built().location, "bin/cmdstan")

    def lengths(cmdstan):
        clang = [ours / "toolchain/bin/clang++", "-O2", "-DSTAN_OPENCL"]
        clang += ["-I", cmdstan / "stan/lib/stan_math"]
        header, program = tmp_path / "header.pch", tmp_path / "program"
        subprocess.run([*clang, HERE / "kernel_strings.hpp", "-o", header], check=True)
        clang += ["-include-pch", header, "-fuse-ld=lld", f"-Wl,-rpath,{ours}/toolchain/lib"]
        subprocess.run([*clang, HERE / "kernel_strings.cpp", "-o", program], check=True)
        return [int(length) for length in subprocess.check_output([program]).split()]

    assert min(lengths(ours)) > 100
    assert lengths(stock_cmdstan) == [0, 0]


@pytest.mark.slow
def test_only_what_is_called_is_compiled(built, stock_cmdstan):
    ours = Path(built().location, "bin/cmdstan")
    source = """#include <boost/math/special_functions/owens_t.hpp>
    inline double never_called(double x) { return boost::math::owens_t(x, x); }"""

    def compiled(cmdstan):
        [boost] = cmdstan.glob("stan/lib/stan_math/lib/boost_*")
        clang = [ours / "toolchain/bin/clang++", "-I", boost, "-S", "-o", "-", "-x", "c++", "-"]
        return subprocess.check_output(clang, input=source, text=True)

    assert "owens_t_T1" in compiled(stock_cmdstan)
    assert "owens_t_T1" not in compiled(ours)
