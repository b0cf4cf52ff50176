"""What clinfo's numbers mean for one device."""

import math
from collections.abc import Iterator

from provision.devices.choice import OLDEST_OPENCL
from provision.devices.inventory import Device, version_number

_STAN_TILE = 32  # THREAD_BLOCK_SIZE in Stan Math's opencl_context.hpp
_NOT_SHOWN = "not shown"


def _compute_units(device: Device) -> str:
    if device.compute_units is None:
        return _NOT_SHOWN
    unit = {
        "CPU": "the CPU's hardware threads",
        "GPU": "blocks of many cores (NVIDIA's SMs, AMD's CUs, Intel's EUs)",
    }.get(device.type, "processors")
    return (
        f"{device.compute_units}. These are {unit}, each running work-groups on its own; "
        "the count does not compare across makers"
    )


def _work_item_sizes(device: Device) -> str:
    if device.work_item_sizes is None:
        return _NOT_SHOWN
    return (
        f"{' x '.join(map(str, device.work_item_sizes))}. The most work-items (threads) along "
        "each side of one work-group; not a limit on your data"
    )


def _work_group_size(device: Device) -> str:
    if device.work_group_size is None:
        return _NOT_SHOWN
    side = min(math.isqrt(device.work_group_size), *(device.work_item_sizes or ())[:2], _STAN_TILE)
    return (
        f"{device.work_group_size}. The most work-items in one group, all sides multiplied; "
        f"Stan fits its matrix tiles to it ({side} x {side} here), with nothing for you to set"
    )


def _version(text: str | None, meaning: str) -> str:
    number = version_number(text)
    if number is None:
        return _NOT_SHOWN
    enough = "enough" if number >= OLDEST_OPENCL else "too old"
    return f"{number[0]}.{number[1]}. {meaning}; Stan needs 1.2, so this is {enough}"


def _atomics(device: Device) -> str:
    if device.atomics is None:
        return _NOT_SHOWN
    marks = {"32-bit integers": "int32", "64-bit integers": "int64", "floats": "float"}
    kinds = [kind for kind, mark in marks.items() if any(mark in each for each in device.atomics)]
    return (
        f"{', '.join(kinds) or 'none listed'}. They let work-items update one value without "
        "a clash; Stan's argument checks need only the 32-bit ones, part of OpenCL since 1.1"
    )


def explain(device: Device) -> Iterator[tuple[str, str]]:
    yield "compute units", _compute_units(device)
    yield "work-item sizes", _work_item_sizes(device)
    yield "work-group size", _work_group_size(device)
    yield "OpenCL version", _version(device.version, "The calls that the driver accepts")
    yield (
        "OpenCL C version",
        _version(device.c_version, "The language of its kernels, often lower than the former"),
    )
    yield "atomics", _atomics(device)
