"""Judging the bottom layers: the system, WSL, and the GPU's own driver."""

import re
import shlex
from collections.abc import Iterator

from provision.doctor.findings import Finding
from provision.doctor.host.facts import Facts
from provision.host import NVIDIA_DEVICE, WSL_DEVICE, WSL_DRIVER, WSL_LIBCUDA, WSL_LIBRARIES

_GIVE_CONTAINER_GPU = "Start the container with `docker run --gpus all`, or Apptainer's `--nv`."


def judge(facts: Facts) -> Iterator[Finding]:
    host = facts.host
    shows_gpu = any(device.type == "GPU" for device in facts.inventory.devices)
    if host.system != "Linux":
        yield Finding(
            "not-linux",
            f"This is {host.system}, and stanforge examines only Linux and WSL2.",
            "Run `clinfo | stanforge doctor --clinfo -`.",
        )
    elif not shows_gpu:
        yield from _wsl(facts) if host.wsl else _linux(facts)
        yield from _hidden(facts)
    yield from _libcuda(facts, problem=not shows_gpu)
    yield from _driver_compilers(facts, problem=shows_gpu)


def _wsl(facts: Facts) -> Iterator[Finding]:
    host = facts.host
    remedy = _GIVE_CONTAINER_GPU if facts.in_container else host.driver_remedy
    if host.wsl == 1:
        detail = f"The kernel, {host.kernel}, is WSL1's, which cannot reach a GPU."
        yield Finding("wsl1", detail, host.driver_remedy)
    elif not host.has_dxg:
        detail = f"This is WSL2, but {WSL_DEVICE}, its way to the Windows GPU driver, is missing."
        yield Finding("wsl-no-dxg", detail, remedy)
    elif not host.has_wsl_libcuda:
        missing = WSL_LIBCUDA if facts.has_wsl_folder else WSL_LIBRARIES
        detail = f"{missing} is missing, so Windows offers WSL2 no NVIDIA driver."
        yield Finding("wsl-no-driver", detail, remedy)
    else:
        yield Finding(
            "wsl-no-opencl",
            "WSL2 has the Windows NVIDIA driver, but that offers only CUDA there, so OpenCL "
            "shows no GPU. PoCL can run OpenCL on top of CUDA.",
            "Run `stanforge build --target wsl-cuda`.",
        )


def _linux(facts: Facts) -> Iterator[Finding]:
    if facts.host.has_nvidia_device:
        return
    if "NVIDIA" in facts.gpu_makers and facts.in_container:
        detail = f"The machine has an NVIDIA GPU, but this container has no {NVIDIA_DEVICE}."
        yield Finding("container-no-gpu", detail, _GIVE_CONTAINER_GPU)
    elif "NVIDIA" in facts.gpu_makers:
        yield Finding(
            "no-nvidia-driver",
            "An NVIDIA GPU is on the PCI bus, but its driver is not loaded: "
            f"{NVIDIA_DEVICE} is missing.",
            "Install it (`sudo ubuntu-drivers install` on Ubuntu), restart, and run `nvidia-smi`.",
        )
    elif not facts.gpu_makers:
        yield Finding(
            "no-gpu-hardware",
            f"No NVIDIA, AMD or Intel GPU is on the PCI bus, and {NVIDIA_DEVICE} is missing.",
            facts.host.driver_remedy,
        )


def _hidden(facts: Facts) -> Iterator[Finding]:
    hides = {
        "CUDA_VISIBLE_DEVICES": facts.variables.get("CUDA_VISIBLE_DEVICES") in ("", "-1"),
        "POCL_DEVICES": "cuda" not in facts.variables.get("POCL_DEVICES", "cuda").lower(),
    }
    for name, hidden in hides.items():
        if hidden and facts.host.kind != "no-gpu":
            yield Finding(
                "gpu-hidden",
                f"{name} is '{facts.variables[name]}', which hides the GPU.",
                f"Run `unset {name}`. Under a scheduler, ask for a GPU (`--gres=gpu:1` in Slurm).",
            )


def _libcuda(facts: Facts, problem: bool) -> Iterator[Finding]:
    path = facts.libcuda
    if path is None or facts.host.kind == "no-gpu":
        return
    version = re.search(r"libcuda\.so\.(\d{3}[.\d]+)$", path)
    on_wsl = facts.host.kind == "wsl2-nvidia"
    if "/stubs/" in path:
        yield Finding(
            "libcuda-shadowed",
            f"libcuda.so.1 is found as {path}, a stub that is for linking and reaches no GPU.",
            "Take its folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, delete any link to "
            "it, and run `sudo ldconfig`.",
            problem,
        )
    elif on_wsl and not path.startswith(f"{WSL_DRIVER}/"):
        yield Finding(
            "libcuda-shadowed",
            f"libcuda.so.1 is found as {path}, ahead of {WSL_LIBRARIES}. "
            "Only the one from Windows works in WSL2.",
            f"Remove the Linux driver package that `dpkg -S {shlex.quote(path)}` names, "
            "and run `sudo ldconfig`.",
            problem,
        )
    elif version and facts.kernel_driver and version[1] != facts.kernel_driver:
        yield Finding(
            "driver-mismatch",
            f"NVIDIA's kernel module is {facts.kernel_driver} and its library is {version[1]}, "
            "as happens after an update.",
            "Restart the machine: `sudo reboot`.",
            problem,
        )


def _driver_compilers(facts: Facts, problem: bool) -> Iterator[Finding]:
    """The GPU is still listed, so this matters only once a driver offers it."""
    linux = [path for path in facts.driver_compilers if not path.startswith(f"{WSL_DRIVER}/")]
    if linux and facts.host.kind == "wsl2-nvidia":
        yield Finding(
            "compiler-shadowed",
            f"The driver from Windows would load {', '.join(linux)}, of a Linux driver, in place "
            "of its own, and crash as it builds a kernel. A stanforge environment loads Windows's "
            "first, but other programs do not.",
            f"Remove the Linux driver packages that `dpkg -S {shlex.join(linux)}` names, "
            "and run `sudo ldconfig`.",
            problem,
        )
