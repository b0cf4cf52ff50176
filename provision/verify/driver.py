"""Probes of everything below Stan: the host's driver, the loader, the ICD and the device."""

import re
from collections.abc import Mapping
from typing import Any

from provision.host import TOOLKIT_REMEDY, Host
from provision.recipe.targets import Target
from provision.verify.checks import (
    TOLERANCE,
    Outcome,
    Probe,
    failed,
    not_checked,
    passed,
    waiting_for,
)
from provision.verify.inquiry import Inquiry

_SCRIPT = "ask_opencl.py"


def judge_host(target: Target, host: Host) -> Outcome:
    if host.kind in target.hosts:
        return passed(f"this machine is {host.description}")
    if host.kind == "no-gpu":
        return not_checked(f"this machine is {host.description}", host.driver_remedy)
    return failed(
        f"{target.name} does not work on {host.description}",
        "Run `stanforge build verify` with no --target, and it will choose one that does.",
    )


def judge_device(device: Mapping[str, Any], wanted: str, rebuild: str) -> Outcome:
    name = device["name"]
    if device["type"] != wanted:
        return failed(f"0:0 is {name}, of type {device['type']}, and not a {wanted}", rebuild)
    another = "Stan cannot use this device. Use another GPU, or run Stan on the CPU."
    if not device["fp64"]:
        return failed(f"{name} has no double precision (cl_khr_fp64)", another)
    version = re.match(r"OpenCL (\d+)\.(\d+)", device["version"])
    if not version or (int(version[1]), int(version[2])) < (1, 2):
        return failed(f"{name} has {device['version']}, and Stan needs OpenCL 1.2", another)
    return passed(f"0:0 is {name}: {wanted}, fp64, {version[0]}")


class DriverProbes:
    def __init__(
        self,
        inquiry: Inquiry,
        target: Target,
        host: Host,
        outcomes: Mapping[str, Outcome],
        rebuild: str,
    ) -> None:
        self._inquiry = inquiry
        self._inside = inquiry.environment.host()
        self._root = inquiry.environment.root
        self._target = target
        self._host = host
        self._outcomes = outcomes
        self._rebuild = rebuild
        self._library = ""
        self.device: Mapping[str, Any] | None = None

    def probes(self) -> list[Probe]:
        rebuild = self._rebuild
        chain = [Probe("environment", "Checking the environment", self._environment, rebuild)]
        if self._target.hosts:
            chain += [
                Probe("host-driver", "Checking the host", self._host_driver, rebuild),
                Probe(
                    "gpu-access",
                    "Checking access to the GPU",
                    self._gpu_access,
                    self._host.driver_remedy,
                    ("environment", "host-driver"),
                ),
            ]
        chain += [
            Probe("loader", "Checking the ICD loader", self._loader, rebuild, ("environment",)),
            Probe("icd", "Checking the ICD", self._icd, rebuild, ("loader",)),
        ]
        if not self._target.driver.from_host:
            chain.append(
                Probe("kernel-cache", "Checking the cache", self._cache, rebuild, ("icd",))
            )
        return [
            *chain,
            Probe("device", "Checking the device", self._device, rebuild, (chain[-1].name,)),
            Probe("kernel", "Running a kernel", self._kernel, rebuild, ("device",)),
        ]

    def _environment(self) -> Outcome:
        for path in ("share/stanforge/complete", "bin/python", "bin/cmdstan/bin/stanc"):
            if not self._inside.file(f"{self._root}/{path}").is_file:
                return failed(f"{self._root}/{path} is missing", self._rebuild)
        stanc = self._inside.run("%s --version", f"{self._root}/bin/cmdstan/bin/stanc")
        if stanc.failed:
            return failed(f"stanc does not run: {stanc.stderr.strip()}", self._rebuild)
        return passed(f"{self._root.rpartition('/')[2]}, {stanc.stdout.strip()}")

    def _host_driver(self) -> Outcome:
        return judge_host(self._target, self._host)

    def _gpu_access(self) -> Outcome:
        library = self._target.driver.library if self._target.driver.from_host else "libcuda.so.1"
        found = self._inquiry.ask(_SCRIPT, "gpus", library)
        if "problem" in found:
            return failed(
                found["problem"],
                "Check that `nvidia-smi` lists the GPU, that the driver's compute libraries are "
                "installed, and that CUDA_VISIBLE_DEVICES does not hide it. "
                f"Under Docker: {TOOLKIT_REMEDY}",
            )
        return passed(f"{library} loads; CUDA {found['version']} shows {found['count']} GPU(s)")

    def _loader(self) -> Outcome:
        loaded = self._inquiry.ask(_SCRIPT, "loader")
        if not loaded.startswith(f"{self._root}/"):
            return failed(
                f"the loader in use is {loaded}, which is not the environment's",
                f"Remove it from LD_PRELOAD if it is there. If not: {self._rebuild}",
            )
        return passed(f"pyopencl loads {loaded.removeprefix(f'{self._root}/')}")

    def _icd(self) -> Outcome:
        vendors = self._inside.file(f"{self._root}/etc/OpenCL/vendors")
        listed = vendors.listdir() if vendors.is_directory else []
        names = [name for name in listed if name.endswith(".icd")]
        if len(names) != 1:
            return failed(f"{vendors.path} has {len(names)} ICD files, not one", self._rebuild)
        self._library = self._inside.file(f"{vendors.path}/{names[0]}").content_string.strip()
        if "/" in self._library and not self._inside.file(self._library).is_file:
            return failed(f"{names[0]} names {self._library}, which is missing", self._rebuild)
        return passed(f"one ICD, for {self._library.removeprefix(f'{self._root}/')}")

    def _cache(self) -> Outcome:
        found = self._inquiry.ask(_SCRIPT, "cache", self._library)
        if "problem" in found:
            return failed(
                f"PoCL cannot write its kernel cache: {found['problem']}",
                "Unset POCL_CACHE_DIR, or set it to a folder that you can write to.",
            )
        return passed(f"wrote a file in {found['folder']}")

    def _device(self) -> Outcome:
        # Look even where there is no GPU: a CPU device in its place is a failure anywhere.
        access = self._outcomes.get("gpu-access")
        if access and access.status == "fail":
            return waiting_for("gpu-access", access)
        self.device = self._inquiry.ask(_SCRIPT, "device")
        if self.device:
            return judge_device(self.device, self._target.device, self._rebuild)
        if access and access.status != "pass":
            return waiting_for("gpu-access", access)
        return failed("the driver shows no device at 0:0", self._rebuild)

    def _kernel(self) -> Outcome:
        found = self._inquiry.ask(_SCRIPT, "kernel")
        detail = f"{found['count']} double-precision results, error {found['error']:.1e}"
        if found["error"] <= TOLERANCE:
            return passed(detail)
        return failed(detail, "Do not use this device. Update its driver, then verify again.")
