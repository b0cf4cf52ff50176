"""Made-up machines, and what each form of clinfo would print for them."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Chip:
    name: str
    type: str = "GPU"
    fp64: bool = True
    version: str = "3.0"
    gib: int = 8
    unified: bool = False
    units: int = 28

    @property
    def extensions(self):
        return "cl_khr_icd cl_khr_global_int32_base_atomics" + " cl_khr_fp64" * self.fp64


CPU = Chip("cpu-haswell-Intel(R) Xeon(R) CPU E5-2680", "CPU", gib=64, unified=True)
RTX = Chip("NVIDIA GeForce RTX 3060", gib=12)
POCL = "Portable Computing Language"
WSL = [(POCL, [CPU, RTX])]


def _yes(flag):
    return "Yes" if flag else "No"


def _row(label, value, indent="  "):
    return f"{indent + label:50}{value}"


def full(machine):
    lines = [_row("Number of platforms", len(machine), "")]
    for name, _ in machine:
        lines += [_row("Platform Name", name), _row("Platform Vendor", "A vendor"), ""]
    for name, chips in machine:
        lines += [_row("Platform Name", name), _row("Number of devices", len(chips), "")]
        for chip in chips:
            doubles = "(cl_khr_fp64)" if chip.fp64 else "(n/a)"
            rows = {
                "Device Name": chip.name,
                "Device Vendor": "A vendor",
                "Device Version": f"OpenCL {chip.version} build",
                "Driver Version": "6.0",
                "Device OpenCL C Version": "OpenCL C 1.2",
                "Device Type": chip.type,
                "Max compute units": chip.units,
                "Max work item sizes": "1024x1024x64",
                "Max work group size": 256,
                "Double-precision Floating-point support": doubles,
                "Global memory size": f"{chip.gib << 30} ({chip.gib}GiB)",
                "Unified memory for Host and Device": _yes(chip.unified),
                "Device Extensions": chip.extensions,
            }
            lines += [*(_row(*row) for row in rows.items()), ""]
    lines += ["NULL platform behavior"]
    for name, chips in machine[:1]:
        lines += [_row("Platform Name", name, "    ")]
        lines += [_row("Device Name", chip.name, "    ") for chip in chips]
    return "\n".join(lines) + "\n"


def _properties(chip):
    return {
        "CL_DEVICE_NAME": chip.name,
        "CL_DEVICE_VERSION": f"OpenCL {chip.version} build",
        "CL_DRIVER_VERSION": "6.0",
        "CL_DEVICE_OPENCL_C_VERSION": "OpenCL C 1.2",
        "CL_DEVICE_TYPE": f"CL_DEVICE_TYPE_{chip.type}",
        "CL_DEVICE_MAX_COMPUTE_UNITS": chip.units,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": "1024 1024 64",
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": 256,
        "CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE": int(chip.fp64),
        "CL_DEVICE_GLOBAL_MEM_SIZE": chip.gib << 30,
        "CL_DEVICE_HOST_UNIFIED_MEMORY": f"CL_{str(chip.unified).upper()}",
        "CL_DEVICE_EXTENSIONS": chip.extensions,
    }


def raw(machine):
    lines = [_row("#PLATFORMS", len(machine), "")]
    for name, _ in machine:
        lines += [_row("CL_PLATFORM_NAME", name), _row("CL_PLATFORM_VENDOR", "A vendor")]
    for name, chips in machine:
        lines += [_row("CL_PLATFORM_NAME", name, "[ICD/*]  ")]
        lines += [_row("#DEVICES", len(chips), "[ICD/*]  ")]
        for number, chip in enumerate(chips):
            lines += [_row(*row, f"[ICD/{number}]  ") for row in _properties(chip).items()]
    return "\n".join(lines) + "\n"


def as_json(machine):
    def described(chip):
        return _properties(chip) | {
            "CL_DEVICE_TYPE": {"raw": 4, "type": [f"CL_DEVICE_TYPE_{chip.type}"]},
            "CL_DEVICE_MAX_WORK_ITEM_SIZES": [1024, 1024, 64],
            "CL_DEVICE_HOST_UNIFIED_MEMORY": chip.unified,
        }

    document = {
        "platforms": [{"CL_PLATFORM_NAME": name} for name, _ in machine],
        "devices": [{"online": list(map(described, chips))} for _, chips in machine],
    }
    return json.dumps(document, indent=2) + "\n"


def colon(machine):
    rows = [("Number of platforms", len(machine))]
    for name, _ in machine:
        rows += [("  Platform Name", name), ("  Platform Vendor", "A vendor")]
    for name, chips in machine:
        rows += [("  Platform Name", name), ("Number of devices", len(chips))]
        for chip in chips:
            rows += [
                ("  Device Type", f"CL_DEVICE_TYPE_{chip.type}"),
                ("  Max compute units", chip.units),
                *((f"    Max work items[{i}]", size) for i, size in enumerate([1024, 1024, 64])),
                ("  Max work group size", 256),
                ("  Preferred vector width double", int(chip.fp64)),
                ("  Global memory size", chip.gib << 30),
                ("  Unified memory for Host and Device", int(chip.unified)),
                ("  Platform ID", "0x10"),
                ("  Name", chip.name),
                ("  Vendor", "A vendor"),
                ("  Device OpenCL C version", "OpenCL C 1.2"),
                ("  Driver version", "6.0"),
                ("  Version", f"OpenCL {chip.version} build"),
                ("  Extensions", chip.extensions),
            ]
    return "".join(f"{label}:\t\t {value}\n" for label, value in rows)


def listed(machine):
    lines = []
    for index, (name, chips) in enumerate(machine):
        lines += [f"Platform #{index}: {name}"]
        lines += [f" `-- Device #{number}: {chip.name}" for number, chip in enumerate(chips)]
    return "\n".join(lines) + "\n"


DETAILED_FORMS = [full, raw, as_json, colon]
