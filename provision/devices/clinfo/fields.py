"""Finding the labelled fields in clinfo's full, raw and colon forms.

A value ends at the next label or the end of its line, so a paste that has lost its newlines
reads like any other.
"""

from collections.abc import Iterator
from typing import NamedTuple

from provision.backports import re
from provision.errors import RequestError

MOST_FIELDS = 20_000

# Each key's labels: in the full form, with --raw, and in AMD's colon layout.
_LABELS = {
    "platforms": ("Number of platforms", "Number of platforms:", "#PLATFORMS"),
    "no-platforms": ("ERROR: clGetPlatformIDs(-1001)",),
    "platform": ("Platform Name", "Platform Name:", "CL_PLATFORM_NAME"),
    "devices": ("Number of devices", "Number of devices:", "#DEVICES"),
    "no-devices": ("ERROR: clGetDeviceIDs(-1)",),
    "offline": ("Number of offline devices (AMD)", "#OFFDEVICES"),
    "end": ("NULL platform behavior", "ICD loader properties", "CL_ICDL_NAME"),
    "NAME": ("Device Name", "CL_DEVICE_NAME"),
    "TYPE": ("Device Type", "CL_DEVICE_TYPE"),
    "VERSION": ("Device Version", "CL_DEVICE_VERSION"),
    "BOARD_NAME_AMD": ("Device Board Name (AMD)", "CL_DEVICE_BOARD_NAME_AMD", "Board name:"),
    "DRIVER_VERSION": ("Driver Version", "CL_DRIVER_VERSION", "Driver version:"),
    "OPENCL_C_VERSION": (
        "Device OpenCL C Version",
        "CL_DEVICE_OPENCL_C_VERSION",
        "Device OpenCL C version:",
    ),
    "AVAILABLE": ("Device Available", "CL_DEVICE_AVAILABLE", "Available:"),
    "COMPILER_AVAILABLE": (
        "Compiler Available",
        "CL_DEVICE_COMPILER_AVAILABLE",
        "Compiler available:",
    ),
    "MAX_COMPUTE_UNITS": ("Max compute units", "CL_DEVICE_MAX_COMPUTE_UNITS", "Max compute units:"),
    "MAX_WORK_ITEM_SIZES": ("Max work item sizes", "CL_DEVICE_MAX_WORK_ITEM_SIZES"),
    "MAX_WORK_GROUP_SIZE": (
        "Max work group size",
        "CL_DEVICE_MAX_WORK_GROUP_SIZE",
        "Max work group size:",
    ),
    "GLOBAL_MEM_SIZE": ("Global memory size", "CL_DEVICE_GLOBAL_MEM_SIZE", "Global memory size:"),
    "HOST_UNIFIED_MEMORY": (
        "Unified memory for Host and Device",
        "CL_DEVICE_HOST_UNIFIED_MEMORY",
        "Unified memory for Host and Device:",
    ),
    "DOUBLE_SUPPORT": ("Double-precision Floating-point support",),
    "PREFERRED_VECTOR_WIDTH_DOUBLE": (
        "CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE",
        "Preferred vector width double:",
    ),
    "EXTENSIONS": ("Device Extensions", "CL_DEVICE_EXTENSIONS"),
    # The colon layout starts a device with its type. Its other labels are common words, which
    # count only within such a device.
    ":TYPE": ("Device Type:",),
    ":ID": ("Platform ID:",),
    ":NAME": ("Name:",),
    ":VERSION": ("Version:",),
    ":EXTENSIONS": ("Extensions:",),
    ":MAX_WORK_ITEM_SIZES": ("Max work items[0]:", "Max work items[1]:", "Max work items[2]:"),
    # These only end the value before them.
    "other": (
        *(
            f"Platform {word}{colon}"
            for word in ("Vendor", "Version", "Profile", "Extensions")
            for colon in ("", ":")
        ),
        *("CL_PLATFORM_VENDOR", "CL_DEVICE_EXTENSIONS_WITH_VERSION", "Vendor:", "Profile:"),
        *("Device Vendor", "Device UUID", "Device Numeric Version", "Device Profile"),
        *("Device OpenCL C all versions", "Device OpenCL C Numeric Version", "Latest conformance"),
        *("Device PCI-e ID", "Device Topology", "Device Topology:"),
        *("Device Extensions with Version", "Passed!", "Failed!"),
    ),
}
_KEYS = {label: key for key, labels in _LABELS.items() for label in labels}

_OMITTED = "(?i:snip|cut|trimmed|truncated|continued|omitted|removed|skipped)"
_MARK = rf"\[\.\.+\]|\(\.\.+\)|\.\.\.+|\. \. \.|\u22ee|[<\[(]{_OMITTED}[a-z ]{{0,30}}[>\])]"
GAP = re.compile(rf"(?:(?:{_MARK}|\n[ >]{{0,4}}\.\.?(?= ?\n))\s*+)++")
_LABEL = re.compile(
    "(" + "|".join(map(re.escape, sorted(_KEYS, key=len, reverse=True))) + r")(?:(?<=:)|(?!\S))"
)
_FAILED_QUERY = re.compile(r"<[^<>\n]{0,200}\berror\b[^<>\n]{0,20}>")
_RAW_PREFIX = re.compile(r"\[[\w-]{1,20}/[\d*]{1,4}\]")
_NULL_PLATFORM_CALL = re.compile(r"cl(?:GetPlatformInfo|CreateContext\w{0,8})\(NULL")
_LINE = re.compile(r"[^\n]{3,}")
_IN_A_SENTENCE = re.compile(r"[a-z][ \"'`]{0,3}$")
_MORE_EXTENSIONS = re.compile(r"[ >]*(\w*_[\w ]*|\w+ ?)")
_NUMBERS = {"MAX_COMPUTE_UNITS", "MAX_WORK_ITEM_SIZES", "MAX_WORK_GROUP_SIZE", "GLOBAL_MEM_SIZE"}


class Field(NamedTuple):
    key: str
    value: str = ""


def fields(text: str) -> list[Field]:
    """Beside the keys above, "gap" is a mark of omission and "more" a wrapped extension list."""
    text = _RAW_PREFIX.sub("\n", _FAILED_QUERY.sub("", text))
    text = _NULL_PLATFORM_CALL.sub("\nNULL platform behavior\n", text)
    found: list[Field] = []
    for line in _LINE.finditer(GAP.sub("\n...\n", text) + "\0"):
        if line[0] == "...":
            found += [] if found[-1:] == [Field("gap")] else [Field("gap")]
        elif _LABEL.search(line[0].rstrip("\0")):
            found += _labelled(line[0])
        elif found and found[-1].key in ("EXTENSIONS", ":EXTENSIONS", "more"):
            more = _MORE_EXTENSIONS.fullmatch(line[0].rstrip("\0")[:2000])
            found += [Field("more", more[1])] if more else []
        if len(found) > MOST_FIELDS:
            raise RequestError(
                f"The paste has over {MOST_FIELDS:,} fields.", "Give one run of clinfo."
            )
    return found


def _labelled(line: str) -> Iterator[Field]:
    """A NUL marks the end of the paste, where a number may have lost digits."""
    before, *pieces = _LABEL.split(line.replace("\0", " \0"), MOST_FIELDS + 1)
    in_a_sentence = len(pieces) < 6 and _IN_A_SENTENCE.search(before[-4:])
    for label, value in zip(pieces[::2], pieces[1::2], strict=True):
        key = _KEYS[label]
        if key in _NUMBERS and value.endswith("\0"):
            continue
        if not in_a_sentence or key == "platforms":
            yield Field(key, re.sub(r"(?: [>|]){1,9}$", "", value.strip(" \0")))
