"""Judging the way from a program to a driver: the ICD loader and its files."""

import shlex
from collections.abc import Iterator
from pathlib import PurePath

from provision.devices.host_loader import SYSTEM_VENDORS, Icd, Loader, OpenCL
from provision.doctor.findings import Finding
from provision.doctor.host.facts import Facts

INSTALL_LOADER = (
    "Run `sudo apt install ocl-icd-opencl-dev` (`sudo dnf install ocl-icd-devel` on Fedora), "
    "or `stanforge build`, which brings its own."
)


def judge(facts: Facts) -> Iterator[Finding]:
    opencl = facts.opencl
    no_gpu = not any(device.type == "GPU" for device in facts.inventory.devices)
    yield from judge_loader(opencl, no_gpu)
    if opencl.loader is None:
        return
    if no_gpu and facts.host.kind == "linux-nvidia":
        yield from _nvidia_icd(opencl)
    if not opencl.linkable:
        yield Finding(
            "no-link-library",
            f"{opencl.loader.path} lets clinfo run, but the linker needs libOpenCL.so and finds "
            "none, so an OpenCL model will not compile.",
            INSTALL_LOADER,
        )
    if opencl.other_loaders:
        yield Finding(
            "several-loaders",
            f"Stan would load {opencl.loader.path}. There is also "
            f"{', '.join(opencl.other_loaders)}, and each loader may list other devices, or "
            "the same in another order.",
            "Take ids from `stanforge devices`, run in the shell that starts R or Python.",
            problem=False,
        )


def judge_loader(opencl: OpenCL, no_gpu: bool) -> Iterator[Finding]:
    """Why a list of devices is shorter than it should be."""
    if opencl.loader is None:
        detail = "There is no libOpenCL.so.1, the loader through which programs find a driver."
        yield Finding("no-loader", detail, INSTALL_LOADER)
        return
    yield from _vendors(opencl, opencl.loader, no_gpu)
    for icd in opencl.icds:
        if not icd.found:
            yield _broken(icd, no_gpu)


def _broken(icd: Icd, no_gpu: bool) -> Finding:
    file, name = shlex.quote(icd.file), icd.library.strip("\ufeff \t\r")
    detail = f"{icd.file} names the library {icd.library!r}, which is not there."
    remedy = f"Reinstall that driver, or remove the file: `sudo rm {file}`."
    if name and name != icd.library and name.isprintable():
        detail += " A loader takes a space, a byte-order mark or Windows's line end as part of it."
        remedy = f"Write the file again: `echo {shlex.quote(name)} | sudo tee {file}`."
    return Finding("broken-icd", detail, remedy, no_gpu)


def _vendors(opencl: OpenCL, loader: Loader, no_gpu: bool) -> Iterator[Finding]:
    variable = opencl.vendors_variable
    seen = {icd.library for icd in opencl.icds}
    unseen = ", ".join(i.file for i in opencl.system_icds if i.found and i.library not in seen)
    if variable is None:
        if unseen and loader.vendors != SYSTEM_VENDORS:
            yield Finding(
                "conda-loader",
                f"{loader.path} reads only {loader.vendors}, so it misses {unseen}.",
                "Run `conda install -c conda-forge ocl-icd-system`, "
                f"or `export OCL_ICD_VENDORS={SYSTEM_VENDORS}/`.",
                no_gpu,
            )
        return
    if opencl.vendors_kind == "file" and not loader.takes_a_file:
        why = f"a file, and {loader.path} accepts only a folder"
    elif not opencl.icds:
        why = "which " + ("is not there" if opencl.vendors_kind == "missing" else "has no ICD file")
    elif unseen:
        why = f"which hides {unseen}"
    else:
        return
    yield Finding(
        "bad-vendors-variable",
        f"{variable} is {opencl.vendors}, {why}.",
        f"Run `unset {variable}`, or set it to a folder of .icd files, with a trailing slash.",
        no_gpu,
    )


def _nvidia_icd(opencl: OpenCL) -> Iterator[Finding]:
    if any("nvidia-opencl" in icd.library for icd in (*opencl.icds, *opencl.system_icds)):
        return
    if opencl.has_nvidia_library:
        file = shlex.quote(str(PurePath(opencl.vendors, "nvidia.icd")))
        yield Finding(
            "no-nvidia-icd",
            f"libnvidia-opencl.so.1 is installed, but no file in {opencl.vendors} names it.",
            f"Run `echo libnvidia-opencl.so.1 | sudo install -Dm644 /dev/stdin {file}`, "
            "or `stanforge build --target nvidia`.",
        )
    else:
        yield Finding(
            "no-nvidia-icd",
            "NVIDIA's driver is loaded, but its OpenCL library, libnvidia-opencl.so.1, is missing.",
            "Install it (`sudo apt install nvidia-opencl-icd`), or run "
            "`stanforge build --target wsl-cuda`, which needs only CUDA's.",
        )
