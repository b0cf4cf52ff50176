"""Hosts that we do not have, described as facts."""

from dataclasses import replace

import pytest

from provision.devices.clinfo.paste import parse
from provision.devices.host_cmdstan import CmdStan
from provision.devices.host_loader import Icd, Loader, OpenCL
from provision.doctor import diagnosis
from provision.doctor.host.facts import Engine, Export, Facts
from provision.host import Host
from tests.unit.devices.machines import CPU, POCL, RTX, WSL, full

VENDORS = "/etc/OpenCL/vendors"
LINUX = Host("Linux", "x86_64", "6.8.0-generic", "2.39", False, False, True)
NO_DRIVER = replace(LINUX, has_nvidia_device=False)
WSL2 = Host("Linux", "x86_64", "5.15.1-microsoft-standard-WSL2", "2.39", True, True, False)
NVIDIA_ICD = Icd(f"{VENDORS}/nvidia.icd", "libnvidia-opencl.so.1", True)
POCL_ICD = Icd(f"{VENDORS}/pocl.icd", "libpocl.so.2", True)
LOADER = Loader("/usr/lib/libOpenCL.so.1", VENDORS)


def devices(*machine):
    return replace(parse(full(machine)), form="live")


HEALTHY = Facts(
    host=LINUX,
    inventory=devices(("NVIDIA CUDA", [RTX])),
    opencl=OpenCL(LOADER, icds=(NVIDIA_ICD,), system_icds=(NVIDIA_ICD,), has_nvidia_library=True),
    gpu_makers=("NVIDIA",),
    libcuda="/usr/lib/libcuda.so.550.54",
    driver_compilers=("/usr/lib/libnvidia-ptxjitcompiler.so.550.54",),
    kernel_driver="550.54",
    cmdstan=CmdStan("/stan"),
    engine=Engine(reaches_gpu=True),
)
BLIND = replace(HEALTHY, inventory=devices())
ON_WSL = replace(
    HEALTHY,
    host=WSL2,
    inventory=devices((POCL, [CPU])),
    opencl=OpenCL(LOADER, icds=(POCL_ICD,)),
    libcuda="/usr/lib/wsl/lib/libcuda.so.1",
    driver_compilers=("/usr/lib/wsl/lib/libnvidia-gpucomp.so",),
    kernel_driver=None,
)


def opencl(facts, **changes):
    return replace(facts, opencl=replace(facts.opencl, **changes))


def make_local(**settings):
    return replace(HEALTHY, cmdstan=CmdStan("/stan", settings))


def test_a_healthy_host_has_no_findings():
    found = diagnosis.of_facts(HEALTHY)
    assert (found.findings, found.exit_status) == ([], 0)


CAUSES = [
    ("not-linux", "Darwin", replace(BLIND, host=replace(NO_DRIVER, system="Darwin"))),
    ("wsl1", "4.4-Microsoft", replace(ON_WSL, host=replace(NO_DRIVER, kernel="4.4-Microsoft"))),
    ("wsl-no-dxg", "/dev/dxg", replace(ON_WSL, host=replace(WSL2, has_dxg=False))),
    ("wsl-no-driver", "/usr/lib/wsl", replace(ON_WSL, host=replace(WSL2, has_wsl_libcuda=False))),
    ("wsl-no-opencl", "only CUDA", ON_WSL),
    ("libcuda-shadowed", "535.1", replace(ON_WSL, libcuda="/usr/lib/libcuda.so.535.1")),
    ("libcuda-shadowed", "stub", replace(BLIND, libcuda="/cuda/lib64/stubs/libcuda.so")),
    (
        "compiler-shadowed",
        "/usr/lib/libnvidia-nvvm.so.535.1",
        replace(
            ON_WSL,
            inventory=HEALTHY.inventory,
            driver_compilers=("/usr/lib/libnvidia-nvvm.so.535.1",),
        ),
    ),
    ("no-gpu-hardware", "PCI", replace(BLIND, host=NO_DRIVER, gpu_makers=())),
    ("no-nvidia-driver", "nvidiactl", replace(BLIND, host=NO_DRIVER)),
    ("container-no-gpu", "container", replace(BLIND, host=NO_DRIVER, in_container=True)),
    ("driver-mismatch", "535.1", replace(BLIND, kernel_driver="535.1")),
    ("gpu-hidden", "CUDA_VISIBLE", replace(BLIND, variables={"CUDA_VISIBLE_DEVICES": ""})),
    ("gpu-hidden", "pthread", replace(ON_WSL, variables={"POCL_DEVICES": "pthread"})),
    ("no-loader", "libOpenCL.so.1", opencl(BLIND, loader=None)),
    ("no-nvidia-icd", "is installed", opencl(BLIND, icds=(), system_icds=())),
    (
        "broken-icd",
        "nvidia.icd",
        opencl(BLIND, icds=(replace(NVIDIA_ICD, found=False),), system_icds=()),
    ),
    ("conda-loader", "nvidia.icd", opencl(BLIND, loader=Loader("/c/lib/l.so", "/c/etc"), icds=())),
    (
        "bad-vendors-variable",
        "not there",
        opencl(BLIND, vendors_variable="OCL_ICD_VENDORS", vendors_kind="missing", icds=()),
    ),
    (
        "bad-vendors-variable",
        "only a folder",
        opencl(
            BLIND,
            loader=replace(LOADER, takes_a_file=False),
            vendors_variable="OCL_ICD_VENDORS",
            vendors_kind="file",
        ),
    ),
    ("cpu-only", "Xeon", replace(ON_WSL, host=NO_DRIVER, gpu_makers=("AMD",))),
    ("no-link-library", "libOpenCL.so", opencl(HEALTHY, linkable=False)),
    (
        "shell-only-variable",
        f"They see {CPU.name} at 0:0.",
        replace(
            ON_WSL,
            inventory=devices(*WSL),
            exports=(Export("OCL_ICD_VENDORS", "~/.bashrc, line 3"),),
            without_exports=ON_WSL.inventory,
        ),
    ),
    ("make-local-false", "STAN_OPENCL=FALSE", make_local(STAN_OPENCL="FALSE")),
    ("make-local-threads", "STAN_THREADS", make_local(STAN_OPENCL="true", STAN_THREADS="true")),
    ("make-local-ids", "0:1", make_local(OPENCL_DEVICE_ID="1")),
    ("make-local-stancflags", "--use-opencl", make_local(STANCFLAGS="--O1 --use-opencl")),
    (
        "make-local-misplaced",
        "stan_math",
        replace(HEALTHY, cmdstan=CmdStan("/stan", math_settings={"STAN_OPENCL": "true"})),
    ),
    (
        "cmdstan-read-only",
        "/stan",
        replace(HEALTHY, cmdstan=CmdStan("/stan", can_build_opencl=False)),
    ),
]


@pytest.mark.parametrize(("code", "evidence", "facts"), CAUSES, ids=[case[0] for case in CAUSES])
def test_the_first_finding_is_the_cause(code, evidence, facts):
    found = diagnosis.of_facts(facts)
    assert (found.findings[0].code, found.exit_status) == (code, 1)
    assert evidence in found.findings[0].detail


@pytest.mark.parametrize("saved", ["libdriver.so\r", "libdriver.so ", "\ufefflibdriver.so"])
def test_an_icd_file_that_an_editor_spoilt_is_to_be_written_again(saved):
    icd = replace(NVIDIA_ICD, library=saved, found=False)
    found = diagnosis.of_facts(opencl(BLIND, icds=(icd,), system_icds=())).findings[0]
    assert f"`echo libdriver.so | sudo tee {icd.file}`" in found.remedy


NOTES = {
    "several-loaders": opencl(HEALTHY, other_loaders=("/cuda/lib64/libOpenCL.so.1",)),
    "broken-icd": opencl(HEALTHY, icds=(NVIDIA_ICD, replace(POCL_ICD, found=False))),
    "make-local-opencl": make_local(STAN_OPENCL="true", OPENCL_DEVICE_ID="0"),
    "make-local-threads": make_local(STAN_THREADS="true"),
    "no-engine": replace(HEALTHY, engine=Engine("No engine answers.", "Start it.")),
    "engine-no-gpu": replace(HEALTHY, engine=Engine()),
    "environment-built": replace(HEALTHY, environments=("nvidia-prefix",)),
}


@pytest.mark.parametrize("code", NOTES)
def test_what_does_not_keep_stan_from_the_gpu_is_only_a_note(code):
    found = diagnosis.of_facts(NOTES[code])
    assert ([finding.code for finding in found.findings], found.exit_status) == ([code], 0)
