"""`clinfo --list`, plain or raw. It gives ids and names, and nothing shows where it ends."""

import re
from dataclasses import replace
from itertools import islice

from provision.devices.clinfo.fields import GAP, MOST_FIELDS
from provision.devices.inventory import MOST_DEVICES, Device, Inventory, Platform, shown

_ENTRY = re.compile(r"(Platform|Offline [Dd]evice|Device) \\?#(\d{1,4}):")
_RAW_DEVICE = re.compile(r"(?m)^[ >]*(\d{1,2})\.(\d{1,3}): ")
_RAW_PLATFORM = re.compile(r"(?m)^[ >]*(\d{1,2}): ")
# What is left of the tree's branches, and of quote marks, where newlines were lost.
_BRANCH = re.compile(r"(?: [ >`'+|\\\u2013\u2014\u2500\u2514\u251c-]{0,16}|[`+]-- ?)$")


def _from_raw(text: str) -> str:
    """Numbered lines are common, so they count only where a device follows its platform."""
    pairs = re.search(r"(?m)^[ >]*(\d{1,2}): .*\n[\n >]*\1\.0: ", text)
    if not pairs:
        return text
    return _RAW_PLATFORM.sub(r"Platform #\1: ", _RAW_DEVICE.sub(r"Device #\2: ", text))


def parse(text: str) -> Inventory | None:
    pieces = _ENTRY.split(text if _ENTRY.search(text) else _from_raw(text), MOST_FIELDS)[1:]
    entries = zip(*(islice(pieces, start, None, 3) for start in range(3)), strict=True)
    listings: list[tuple[list[Platform], list[Device]]] = [([], [])]
    cut = False
    for kind, digits, rest in entries:
        platforms, devices = listings[-1]
        number, name = int(digits), shown(_BRANCH.sub("", rest.split("\n", 1)[0][:300]))
        if kind == "Platform":
            if platforms and number <= (platforms[-1].index or 0):
                listings.append(([], []))
            elif platforms and not cut:
                count = sum(d.ids is not None and d.ids[0] == platforms[-1].index for d in devices)
                platforms[-1] = replace(platforms[-1], device_count=count)
            listings[-1][0].append(Platform(number, name, None))
            cut = False
        elif kind == "Device":
            index = platforms[-1].index if platforms and not cut else None
            ids = None if index is None else (index, number)
            devices.append(Device(ids, name, platform=platforms[-1].name if ids else None))
        cut = cut or bool(GAP.search(rest))
        if len(devices) > MOST_DEVICES or len(platforms) > MOST_DEVICES:
            break  # enough to be refused
    platforms, devices = listings[-1]
    # Other programs print "Device #0:" too, but not under clinfo's branch.
    if not platforms and not re.search("-- Device #", text):
        return None
    different = len({repr(each) for each in listings})
    return Inventory(tuple(platforms), tuple(devices), form="list", listings=different)
