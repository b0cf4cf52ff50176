"""verify passes on a sound environment, and names the cause in a broken one."""

import subprocess
from dataclasses import replace

import pytest

from provision.environments.opening import open_environment
from provision.host import Host
from tests.system.breaking import broken, listed

CHAIN = ["device", "kernel", "compile", "stan-device", "launches", "gradient", "sampling"]


def statuses(report):
    return {check["name"]: check["status"] for check in report["checks"]}


def first_failure(report):
    assert report["status"] == "fail"
    return next(check for check in report["checks"] if check["status"] == "fail")


@pytest.fixture
def verify_broken(stanforge, built, namespaces, tmp_path):
    def report(breakage):
        cli = broken(stanforge, built(), breakage, tmp_path)
        return cli.json("verify", "--env", built().name, status=1)

    return report


def test_a_sound_environment_passes_whatever_the_shell_exports(stanforge, built, backend, tmp_path):
    exported = {"OCL_ICD_VENDORS": tmp_path, "POCL_DEVICES": "cuda", "CXXFLAGS": "-ffast-math"}
    name = built("pocl-cpu", backend).name
    report = stanforge.with_variables(**exported).json("verify", "--env", name)
    assert (report["target"], report["status"]) == ("pocl-cpu", "pass")
    assert report["device"]["type"] == "CPU"
    assert {*CHAIN, "functions", "trip", "multilevel", "linear-algebra"} <= statuses(report).keys()


@pytest.mark.parametrize(
    ("breakage", "probe", "evidence", "remedy"),
    [
        ("no-icd", "icd", "has 0 ICD files", "stanforge build --target pocl-cpu"),
        ("unwritable-cache", "kernel-cache", "/dev/null/kernels", "POCL_CACHE_DIR"),
        ("no-launches", "launches", "0 kernel launches", "translated for the CPU"),
        ("wrong-gradient", "gradient", "differ from the CPU's", "Do not use results"),
    ],
)
def test_a_breakage_is_named(verify_broken, breakage, probe, evidence, remedy):
    report = verify_broken(breakage)
    cause = first_failure(report)
    assert cause["name"] == probe
    assert evidence in cause["detail"]
    assert remedy in cause["remedy"]
    assert statuses(report)["sampling"] == "not-checked"


def test_a_wrong_kernel_cannot_hide_behind_stans_answer(verify_broken):
    report = verify_broken("wrong-group-effects")
    cause = first_failure(report)
    assert cause["name"] == "multilevel"
    assert "differs from Stan's" in cause["detail"]
    assert "A generated kernel gave a wrong answer" in cause["remedy"]
    failing = [name for name, status in statuses(report).items() if status != "pass"]
    assert failing == ["multilevel", "linear-algebra"]  # whose last sum also reads a long vector


def test_a_shell_that_turns_fusing_off_is_named(stanforge, built):
    cli = stanforge.with_variables(STANFORGE_FUSE=0)
    cause = first_failure(cli.json("verify", "--env", built().name, status=1))
    assert cause["name"] == "launches"
    assert "STANFORGE_FUSE=0" in cause["detail"]
    assert "unset STANFORGE_FUSE" in cause["remedy"]


def test_a_gpu_target_never_passes_on_a_cpu_device(stanforge, built, backend):
    """The runtime under wsl-cuda's name is one whose PoCL offers the CPU."""
    impostor = replace(built("pocl-cpu", backend), name="impostor", target="wsl-cuda")
    with listed(impostor) as name:
        report = stanforge.json("verify", "--env", name, status=1)
    cause = first_failure(report)
    assert (cause["name"], report["device"]["type"]) == ("device", "CPU")
    assert "not a GPU" in cause["detail"]
    assert "stanforge build --target wsl-cuda" in cause["remedy"]


@pytest.mark.skipif(Host.here().kind != "no-gpu", reason="this machine has a GPU")
@pytest.mark.parametrize("target", ["nvidia", "wsl-cuda"])
def test_with_no_gpu_the_rest_is_checked(stanforge, built, target):
    report = stanforge.json("verify", "--env", built(target).name, status=3)
    assert (report["status"], report["device"]) == ("not-checked", None)
    passed = {name for name, status in statuses(report).items() if status == "pass"}
    assert passed - {"kernel-cache"} >= {"environment", "loader", "icd", "compile"}
    assert not passed & {"host-driver", "device", "kernel", "launches", "gradient"}
    assert "driver" in report["checks"][1]["detail"]


@pytest.mark.parametrize("variable", ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"])
def test_python_needs_no_activation_and_cannot_be_redirected(built, tmp_path, variable):
    code = (
        "import cmdstanpy, pyopencl; print(cmdstanpy.cmdstan_version(), pyopencl.get_platforms())"
    )
    argv = [f"{built().location}/bin/python", "-c", code]
    printed = subprocess.check_output(argv, env={variable: tmp_path}, text=True)
    assert printed.startswith("(2, 39) [<pyopencl.Platform 'Portable Computing Language'")


def test_python_starts_without_slow_imports(built):
    argv = [f"{built().location}/bin/python", "-c", "import sys; print(*sys.modules)"]
    loaded = set(subprocess.check_output(argv, env={}, text=True).split())
    assert "stanforge_inside.site_hook" in loaded
    assert not loaded & {"subprocess", "typing", "pathlib", "dataclasses"}


def test_a_command_has_a_time_limit(built, backend, tmp_path):
    with open_environment(built("pocl-cpu", backend), tmp_path) as environment:
        assert environment.run(["sleep", "600"], 0.2).status == 124
        assert environment.run(["no-such-program"], 60).status == 127
