"""Collecting the facts about this host. Nothing here judges, and nothing writes."""

import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from provision.backends.choice import backend_named
from provision.devices import host_cmdstan, host_loader, probe
from provision.devices.host_cmdstan import CmdStan
from provision.devices.host_loader import OpenCL
from provision.devices.inventory import Inventory
from provision.doctor.host import shell
from provision.doctor.host.facts import Engine, Facts
from provision.environments import records
from provision.errors import StanforgeError
from provision.host import WSL_LIBRARIES, Host, nvidia_module_version
from provision.host_files import entries, kind_of, text_of
from provision.recipe.render import REDIRECTING_VARIABLES

_ENGINE_SECONDS = 0.7
_DRIVER_COMPILERS = (
    *("libnvidia-ptxjitcompiler.so.1", "libnvidia-gpucomp.so"),
    *("libnvidia-nvvm.so.4", "libnvidia-nvvm70.so.4"),
)
_PCI_VENDORS = {"0x10de": "NVIDIA", "0x1002": "AMD", "0x8086": "Intel"}
_PCI_GPU_CLASSES = ("0x03", "0x12")  # display controllers, and accelerators such as Instinct


def _devices(variables: Mapping[str, str], stan: CmdStan | None) -> tuple[OpenCL, Inventory]:
    if stan and stan.ours:  # its programs clear these as they start
        variables = {k: v for k, v in variables.items() if k not in REDIRECTING_VARIABLES}
    opencl = host_loader.find_opencl(variables, stan)
    if opencl.loader is None:
        return opencl, Inventory(complete=True, form="live")
    icd_files = [icd.file for icd in opencl.icds if icd.found]
    return opencl, probe.on_host(opencl.loader.path, variables, icd_files)


def _home() -> Path:
    return Path(os.environ.get("HOME", "/"))


def devices() -> tuple[OpenCL, Inventory]:
    return _devices(os.environ, host_cmdstan.find(os.environ, _home()))


def _gpu_makers() -> tuple[str, ...]:
    vendors = [
        text_of(device / "vendor").strip()
        for device in entries(Path("/sys/bus/pci/devices"), "*")
        if text_of(device / "class").startswith(_PCI_GPU_CLASSES)
    ]
    return tuple(name for vendor, name in _PCI_VENDORS.items() if vendor in vendors)


def _ask_engine(host: Host) -> Callable[[], Engine]:
    """Asks in the background, because an engine that is starting or stuck takes long to fail."""
    answers = [Engine("The Docker engine did not answer at once.", "Check `docker info`.")]

    def ask() -> None:
        try:
            answers.append(Engine(reaches_gpu=backend_named("docker").reaches_gpu(host)))
        except StanforgeError as error:
            answers.append(Engine(error.problem, error.remedy))

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()

    def answer() -> Engine:
        thread.join(_ENGINE_SECONDS)
        return answers[-1]

    return answer


def environments() -> tuple[str, ...]:
    with suppress(StanforgeError):  # a damaged record is for `targets` to report
        return tuple(record.name for record in records.all_records())
    return ()


def _loaded_as(name: str, variables: Mapping[str, str]) -> str | None:
    found = host_loader.locate(name, variables)
    return str(found[0].resolve()) if found else None


def facts() -> Facts:
    host, variables = Host.here(), dict(os.environ)
    engine_answer = _ask_engine(host)
    stan, exports = host_cmdstan.find(variables, _home()), shell.find_exports(_home())
    bare = shell.without(exports, variables)
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(_devices, bare, stan) if bare != variables else None
        opencl, inventory = _devices(variables, stan)
    compilers = (_loaded_as(name, variables) for name in _DRIVER_COMPILERS)
    return Facts(
        host=host,
        inventory=inventory,
        opencl=opencl,
        variables=variables,
        gpu_makers=_gpu_makers(),
        in_container=any(Path(mark).exists() for mark in ("/.dockerenv", "/run/.containerenv")),
        has_wsl_folder=kind_of(Path(WSL_LIBRARIES)) == "folder",
        libcuda=_loaded_as("libcuda.so.1", variables),
        driver_compilers=tuple(filter(None, compilers)),
        kernel_driver=nvidia_module_version(),
        exports=exports,
        without_exports=second.result()[1] if second else None,
        cmdstan=stan,
        engine=engine_answer(),
        environments=environments(),
    )
