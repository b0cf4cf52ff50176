"""`clinfo --json`, whole or cut short."""

import json
from typing import Any

from provision.backports import re
from provision.devices.inventory import (
    MOST_DEVICES,
    Device,
    Inventory,
    Platform,
    make_device,
    shown,
)

_START = re.compile(r'\{\s*"(?:platforms|devices)"\s*:\s*\[')
_STRUCTURE = re.compile(r'"(?:[^"\\]|\\.)*+"|[][{},]', re.DOTALL)
_CLOSERS = {"[": "]", "{": "}"}
_DECODER = json.JSONDecoder(strict=False)  # a terminal wraps long strings

# How many brackets are open within one platform's entry under "devices".
_IN_PLATFORM = 3


def _decode(text: str) -> tuple[Any, int]:
    """The document up to its first fault, and how many brackets were open there."""
    try:
        return _DECODER.raw_decode(text)[0], 0
    except json.JSONDecodeError as fault:
        sound = text[: fault.pos]
    closers: list[str] = []
    end = 0
    for token in _STRUCTURE.finditer(sound):
        if token[0] in _CLOSERS:
            closers.append(_CLOSERS[token[0]])
        elif token[0] in "]}":
            closers.pop()
        elif token[0] != ",":
            continue
        end = token.start() if token[0] == "," else token.end()
    return _DECODER.decode(sound[:end] + "".join(reversed(closers))), len(closers)


def _objects(holder: Any, key: str) -> list[dict[str, Any]]:
    items = holder.get(key)
    return [item if isinstance(item, dict) else {} for item in items] if type(items) is list else []


def _text(value: Any) -> str:
    if isinstance(value, dict):  # a bit field has its names beside "raw"; a failed query, neither
        return " ".join(_text(part) for part in value.values() if isinstance(part, list))
    if isinstance(value, list):
        return " ".join(str(part) for part in value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or re.match(r"<.*error", str(value)) else str(value)


def parse(text: str) -> Inventory | None:
    if '"platforms"' not in text:
        return None
    text = re.sub(r"(?<!\S)>+", "", text)  # quote marks
    start = _START.search(text)
    try:
        document, depth = _decode(text[start.start() :]) if start else ({}, 0)
    except (ValueError, RecursionError):
        return None
    headings, entries = _objects(document, "platforms"), _objects(document, "devices")
    if not any("CL_PLATFORM_NAME" in heading for heading in headings):
        empty = document.get("platforms") == [] and not depth
        return Inventory(complete=True) if empty else None

    platforms: list[Platform] = []
    devices: list[Device] = []
    for index, heading in enumerate(headings[: MOST_DEVICES + 1]):
        name = shown(_text(heading.get("CL_PLATFORM_NAME")))
        entry = entries[index] if index < len(entries) else {}
        online = _objects(entry, "online")
        whole = "online" in entry and (index < len(entries) - 1 or depth < _IN_PLATFORM)
        platforms.append(Platform(index, name, len(online) if whole else None))
        for number, described in enumerate(online[: MOST_DEVICES + 1 - len(devices)]):
            answers = {
                re.sub("^CL_(DEVICE_)?", "", key): answer
                for key, value in described.items()
                if (answer := _text(value))
            }
            devices.append(make_device((index, number), name, answers, all_extensions=True))
    complete = all(platform.device_count is not None for platform in platforms)
    return Inventory(tuple(platforms), tuple(devices), complete)
