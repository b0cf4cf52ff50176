"""Asking NVIDIA's driver for its GPUs."""

import ctypes
from pathlib import Path

_WSL_LIBCUDA = "/usr/lib/wsl/lib/libcuda.so.1"


class NoGpuError(Exception):
    """The driver loads, but shows no GPU. The text is CUDA's status."""


class Driver:
    def __init__(self, opencl_library: str) -> None:
        """Raises OSError if a library of the host's does not load."""
        # Docker Desktop and NVIDIA's toolkit give a container /dev/dxg, but put libcuda elsewhere.
        from_windows = Path("/dev/dxg").exists() and Path(_WSL_LIBCUDA).exists()
        self._cuda = ctypes.CDLL(_WSL_LIBCUDA if from_windows else "libcuda.so.1")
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
