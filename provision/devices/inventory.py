"""The platforms and devices that one ICD loader shows. None means that we were not told."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from provision.reading import printable

DeviceType = Literal["CPU", "GPU", "accelerator", "unknown"]
Ids = tuple[int, int]

MOST_DEVICES = 256

# CPU first: a simulator that claims every type is not taken for a GPU.
_TYPES: tuple[DeviceType, ...] = ("CPU", "GPU", "accelerator")
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Device:
    ids: Ids | None = None
    name: str | None = None
    type: DeviceType = "unknown"
    fp64: bool | None = None
    platform: str | None = None
    board: str | None = None
    """AMD's drivers give the chip's code name as the name, and the product's here."""
    driver: str | None = None
    version: str | None = None
    c_version: str | None = None
    memory_bytes: int | None = None
    compute_units: int | None = None
    work_item_sizes: tuple[int, ...] | None = None
    work_group_size: int | None = None
    shares_host_memory: bool | None = None
    available: bool | None = None
    atomics: tuple[str, ...] | None = None

    @property
    def title(self) -> str:
        name = self.name or "an unnamed device"
        return f"{name} ({self.board})" if self.board and self.board != name else name

    @property
    def label(self) -> str:
        return f"{self.title} at {self.ids[0]}:{self.ids[1]}" if self.ids else self.title


@dataclass(frozen=True)
class Platform:
    index: int | None
    name: str | None
    device_count: int | None


@dataclass(frozen=True)
class Failure:
    """A driver that crashed, hung or refused a query while we listed it."""

    driver: str
    what: str
    fatal: bool
    icd_file: str | None = None


@dataclass(frozen=True)
class Inventory:
    platforms: tuple[Platform, ...] = ()
    devices: tuple[Device, ...] = ()
    complete: bool = False
    """Whether every device is accounted for."""
    form: Literal["live", "paste", "list"] = "paste"
    listings: int = 1
    """How many different runs of clinfo the paste holds. This is the last."""
    failures: tuple[Failure, ...] = ()


def version_number(text: str | None) -> tuple[int, int] | None:
    found = re.match(r"OpenCL (?:C )?(\d)\.(\d)", text or "")
    return (int(found[1]), int(found[2])) if found else None


def shown(text: str | None) -> str | None:
    return printable(" ".join((text or "").split())[:_LONGEST_NAME]) or None


def make_device(
    ids: Ids | None, platform: str | None, answers: Mapping[str, str], all_extensions: bool
) -> Device:
    """From a device's answers as text, keyed by OpenCL's names less CL_ or CL_DEVICE_.

    `all_extensions` says that the list of extensions is not cut short.
    """
    kinds = answers.get("TYPE", "")[:80].upper()
    extensions = answers.get("EXTENSIONS", "")
    atomics = tuple(dict.fromkeys(re.findall(r"\bcl_\w{1,40}atomics\b", extensions)))
    sizes = tuple(map(int, re.findall(r"\d{1,9}", answers.get("MAX_WORK_ITEM_SIZES", ""))[:3]))
    usable = {_flag(answers.get(key)) for key in ("AVAILABLE", "COMPILER_AVAILABLE")} - {None}
    return Device(
        ids=ids,
        name=shown(answers.get("NAME")),
        type=next((kind for kind in _TYPES if kind.upper() in kinds), "unknown"),
        fp64=_fp64(answers, all_extensions),
        platform=platform,
        board=shown(answers.get("BOARD_NAME_AMD")),
        driver=shown(answers.get("DRIVER_VERSION")),
        version=shown(answers.get("VERSION")),
        c_version=shown(answers.get("OPENCL_C_VERSION")),
        memory_bytes=_number(answers.get("GLOBAL_MEM_SIZE")),
        compute_units=_number(answers.get("MAX_COMPUTE_UNITS")),
        work_item_sizes=sizes if len(sizes) == 3 else None,
        work_group_size=_number(answers.get("MAX_WORK_GROUP_SIZE")),
        shares_host_memory=_flag(answers.get("HOST_UNIFIED_MEMORY")),
        available=all(usable) if usable else None,
        atomics=atomics if atomics or (extensions and all_extensions) else None,
    )


def _fp64(answers: Mapping[str, str], all_extensions: bool) -> bool | None:
    """Stan's kernels ask for cl_khr_fp64 by name; AMD's older cl_amd_fp64 will not do."""
    # A terminal may have wrapped the list in the middle of a word.
    extensions = "".join(answers.get("EXTENSIONS", "").split())
    summary = answers.get("DOUBLE_SUPPORT", "")
    if "cl_khr_fp64" in extensions or summary.startswith(("(cl_khr_fp64)", "(core)")):
        return True
    if summary.startswith("(n/a)"):
        return False
    width = _number(answers.get("PREFERRED_VECTOR_WIDTH_DOUBLE"))
    if width and "cl_amd_fp64" not in extensions:
        return None  # the device computes in doubles, so the list has probably lost its end
    return False if "EXTENSIONS" in answers and all_extensions else None


def _number(text: str | None) -> int | None:
    found = re.match(r"\d{1,20}(?![\d.,])", text or "")
    return int(found[0]) if found else None


def _flag(text: str | None) -> bool | None:
    found = re.match(r"(?i)(yes|1|(?:cl_)?true)\b|(no|0|(?:cl_)?false)\b", text or "")
    return bool(found[1]) if found else None
