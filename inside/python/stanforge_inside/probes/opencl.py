"""Facts about the OpenCL loader and the device at 0:0."""

import timeit
from pathlib import Path

import numpy as np
import pyopencl as cl

from ..answers import Device, KernelRun, Trips
from .agreement import worst_error


def loader() -> str:
    lines = Path("/proc/self/maps").read_text().splitlines()
    return next(line.split(maxsplit=5)[5] for line in lines if "/libOpenCL.so" in line)


def first_device() -> cl.Device:
    return cl.get_platforms()[0].get_devices()[0]


def device() -> Device | None:
    try:
        found = first_device()
    except (cl.Error, IndexError):
        return None
    # CPU first: a device that claims to be both is not taken for a GPU.
    kinds = {
        "CPU": cl.device_type.CPU,
        "GPU": cl.device_type.GPU,
        "accelerator": cl.device_type.ACCELERATOR,
    }
    kind = next((name for name, bit in kinds.items() if found.type & bit), "unknown")
    fp64 = "cl_khr_fp64" in found.extensions.split()
    return Device(found.name.strip(), kind, fp64, found.version)


def kernel() -> KernelRun:
    context = cl.Context([first_device()])
    queue = cl.CommandQueue(context)
    x = np.linspace(-20, 20, 4096)
    values = cl.Buffer(context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
    program = cl.Program(context, Path("softplus.cl").read_text()).build(cache_dir=False)
    program.softplus(queue, x.shape, (64,), values)
    found = np.empty_like(x)
    cl.enqueue_copy(queue, found, values)
    return KernelRun(len(x), worst_error(found, np.logaddexp(0, x)))


def trips(count: int) -> Trips:
    """Times a kernel that does next to nothing, from its launch to the end of the wait for it."""
    context = cl.Context([first_device()])
    queue = cl.CommandQueue(context)
    made = np.zeros(1, np.int32)
    counter = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=made)
    counting = cl.Program(context, Path("count.cl").read_text()).build(cache_dir=False).count
    counting.set_args(counter)

    def trip() -> None:
        cl.enqueue_nd_range_kernel(queue, counting, (1,), (1,))
        queue.finish()

    seconds = timeit.repeat(trip, number=1, repeat=count)
    cl.enqueue_copy(queue, made, counter)
    return Trips(int(made[0]), 1e6 * float(np.median(seconds)))
