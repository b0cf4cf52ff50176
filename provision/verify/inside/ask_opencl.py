"""Facts about the OpenCL driver. Runs inside the environment."""

import ctypes
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from agreement import worst_error
from answering import answer

_WSL_LIBCUDA = Path("/usr/lib/wsl/lib/libcuda.so.1")


def gpus(library: str) -> dict[str, object]:
    try:
        on_wsl = Path("/dev/dxg").exists()
        cuda = ctypes.CDLL(str(_WSL_LIBCUDA) if on_wsl else "libcuda.so.1")
        ctypes.CDLL(library)
    except OSError as error:
        return {"problem": str(error)}
    count, version = ctypes.c_int(), ctypes.c_int()
    status = cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count))
    if status or not count.value:
        return {"problem": f"libcuda loads but shows no GPU (CUDA error {status})"}
    cuda.cuDriverGetVersion(ctypes.byref(version))
    return {
        "count": count.value,
        "version": f"{version.value // 1000}.{version.value % 1000 // 10}",
    }


def loader() -> str:
    lines = Path("/proc/self/maps").read_text().splitlines()
    return next(line.split(maxsplit=5)[5] for line in lines if "/libOpenCL.so" in line)


def cache(icd_library: str) -> dict[str, str]:
    """Asks the C library, because the ICD sets the variable as it loads."""
    ctypes.CDLL(icd_library)
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_char_p
    folder = getenv(b"POCL_CACHE_DIR")
    if not folder:
        return {"problem": "neither the home folder nor /tmp can be written"}
    try:
        Path(folder.decode()).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder.decode(), buffering=0) as file:
            file.write(b"kernel")
    except OSError as error:
        return {"problem": f"{folder.decode()}: {error.strerror}"}
    return {"folder": folder.decode()}


def _first_device() -> Any:
    try:
        return cl.get_platforms()[0].get_devices()[0]
    except (cl.Error, IndexError):
        return None


def device() -> dict[str, object] | None:
    found = _first_device()
    if found is None:
        return None
    # CPU first: a device that claims to be both is not taken for a GPU.
    kinds = {
        "CPU": cl.device_type.CPU,
        "GPU": cl.device_type.GPU,
        "accelerator": cl.device_type.ACCELERATOR,
    }
    return {
        "name": found.name.strip(),
        "type": next((name for name, bit in kinds.items() if found.type & bit), "unknown"),
        "fp64": "cl_khr_fp64" in found.extensions.split(),
        "version": found.version,
    }


def kernel() -> dict[str, float]:
    context = cl.Context([_first_device()])
    queue = cl.CommandQueue(context)
    x = np.linspace(-20, 20, 4096)
    values = cl.Buffer(context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
    program = cl.Program(context, Path("softplus.cl").read_text()).build(cache_dir=False)
    program.softplus(queue, x.shape, (64,), values)
    found = np.empty_like(x)
    cl.enqueue_copy(queue, found, values)
    return {"count": len(x), "error": worst_error(found, np.logaddexp(0, x))}


if __name__ == "__main__":
    answer(gpus, loader, cache, device, kernel)
