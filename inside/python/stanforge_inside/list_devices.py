"""Asks one ICD loader for its devices: list_devices.py LOADER JOURNAL [STEP_TO_SKIP...]

It imports only the standard library, so it runs alone, on the host and in any environment. Each
step is written to the journal before it starts, so that a driver that crashes can be named.
"""

import ctypes
import json
import os
import resource
import sys
from ctypes import byref, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any

_PLATFORM_NAME = 0x0902
_ALL_TYPES = c_uint64(0xFFFFFFFF)
_NONE_FOUND = (-1, -1001)  # CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR
_TYPES = {2: "CPU", 4: "GPU", 8: "ACCELERATOR"}
_QUERIES: dict[str, tuple[int, Any]] = {
    "NAME": (0x102B, str),
    "TYPE": (0x1000, c_uint64),
    "EXTENSIONS": (0x1030, str),
    "VERSION": (0x102F, str),
    "DRIVER_VERSION": (0x102D, str),
    "OPENCL_C_VERSION": (0x103D, str),
    "AVAILABLE": (0x1027, c_uint),
    "COMPILER_AVAILABLE": (0x1028, c_uint),
    "GLOBAL_MEM_SIZE": (0x101F, c_uint64),
    "MAX_COMPUTE_UNITS": (0x1002, c_uint),
    "MAX_WORK_ITEM_SIZES": (0x1005, c_size_t),
    "MAX_WORK_GROUP_SIZE": (0x1004, c_size_t),
    "HOST_UNIFIED_MEMORY": (0x1035, c_uint),
    "BOARD_NAME_AMD": (0x4038, str),
}


class OpenCLError(Exception):
    pass


def _check(status: int) -> None:
    if status:
        raise OpenCLError(f"error {status}")


def _handles(function: Any, *arguments: Any) -> list[c_void_p]:
    count = c_uint()
    status = function(*arguments, 0, None, byref(count))
    if status in _NONE_FOUND or not (status or count.value):
        return []
    _check(status)
    found = (c_void_p * count.value)()
    _check(function(*arguments, count, found, None))
    return [c_void_p(each) for each in found]


def _info(function: Any, handle: c_void_p, query: int, kind: Any) -> str:
    size = c_size_t()
    _check(function(handle, query, c_size_t(0), None, byref(size)))
    buffer = ctypes.create_string_buffer(size.value)
    _check(function(handle, query, size, buffer, None))
    if kind is str:
        return buffer.value.decode(errors="replace")
    numbers = (kind * (size.value // ctypes.sizeof(kind))).from_buffer(buffer)
    if query == _QUERIES["TYPE"][0]:
        return " ".join(name for bit, name in _TYPES.items() if sum(numbers) & bit)
    return " ".join(map(str, numbers))


def main(loader: str, journal: str, *skipped: str) -> None:
    def write(step: str, **outcome: object) -> None:
        with Path(journal).open("a") as file:
            file.write(json.dumps({"step": step, **outcome}) + "\n")

    def ask(step: str, question: Any, *arguments: Any) -> Any:
        if step in skipped:
            return None
        write(step)
        try:
            answer = question(*arguments)
        except (OpenCLError, OSError) as error:
            write(step, error=str(error))
            return None
        write(step, answer=len(answer) if isinstance(answer, list) else str(answer))
        return answer

    cl = ask("loader", ctypes.CDLL, loader)
    for p, platform in enumerate((cl and ask("platforms", _handles, cl.clGetPlatformIDs)) or ()):
        if str(p) in skipped:
            continue
        ask(f"{p}/name", _info, cl.clGetPlatformInfo, platform, _PLATFORM_NAME, str)
        devices = ask(f"{p}/devices", _handles, cl.clGetDeviceIDs, platform, _ALL_TYPES)
        for d, device in enumerate(devices or ()):
            extensions = ""
            for key, query in _QUERIES.items():
                if key != "BOARD_NAME_AMD" or "cl_amd_device_attribute_query" in extensions:
                    answer = ask(f"{p}/{d}/{key}", _info, cl.clGetDeviceInfo, device, *query)
                    extensions = (answer or "") if key == "EXTENSIONS" else extensions
    write("end", answer="")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    main(*sys.argv[1:])
    os._exit(0)  # some drivers hang or crash as they unload
