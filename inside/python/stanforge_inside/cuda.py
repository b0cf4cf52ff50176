"""Asking NVIDIA's driver for its GPUs."""

import ctypes
from pathlib import Path

from .runtime import ROOT

_ICD = f"{ROOT}/lib/stanforge/icd.so"


class NoGpuError(Exception):
    """The driver loads, but shows no GPU. The text is CUDA's status."""


class Driver:
    def __init__(self, opencl_library: str) -> None:
        """Raises OSError if a library of the host's does not load."""
        if Path("/dev/dxg").exists() and Path(_ICD).exists():
            ctypes.CDLL(_ICD)  # which loads Windows's libraries before any can be shadowed
        self._cuda = ctypes.CDLL("libcuda.so.1")
        if "/" not in opencl_library:  # the host's, and so perhaps not there
            ctypes.CDLL(opencl_library)

    def gpu_names(self) -> list[str]:
        count, device, name = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(256)
        status = self._cuda.cuInit(0) or self._cuda.cuDeviceGetCount(ctypes.byref(count))
        if status or not count.value:
            raise NoGpuError(f"CUDA error {status}")
        names = []
        for index in range(count.value):
            self._cuda.cuDeviceGet(ctypes.byref(device), index)
            self._cuda.cuDeviceGetName(name, len(name), device)
            names.append(name.value.decode(errors="replace"))
        return names

    def version(self) -> str:
        version = ctypes.c_int()
        self._cuda.cuDriverGetVersion(ctypes.byref(version))
        return f"{version.value // 1000}.{version.value % 1000 // 10}"
