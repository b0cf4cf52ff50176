"""What ran on the device, by the report that an OpenCL program leaves in each CSV file."""

import json
import os
import re
from collections import deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

_LINE = re.compile(r"(?m)^[ \t]*# stanforge: *(.*)")
_END_BYTES = 1 << 20


def read_ends(file: BinaryIO) -> bytes:
    """The draws may run to gigabytes. The settings come before them, and the report after."""
    head = file.read(_END_BYTES)
    if file.seekable():
        ends = file.seek(0, os.SEEK_END) // _END_BYTES
        file.seek(max(1, ends - 1) * _END_BYTES)
    return head + b"".join(deque(iter(partial(file.read, _END_BYTES), b""), 2))


def find(text: str) -> str:
    """The report as JSON, or nothing if the file has no whole one."""
    for line in _LINE.findall(text)[-1:]:
        try:
            report = json.JSONDecoder().raw_decode(line)[0]  # the line may be padded with commas
            if 0 <= round(report["device_share"], 6) <= 1 and report["evaluations"] >= 0:
                return json.dumps(report)
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
    return ""


def in_file(path: str) -> str:
    try:
        with Path(path).open("rb") as file:
            return find(read_ends(file).decode(errors="replace"))
    except FileNotFoundError:
        return ""


def percent(share: float) -> str:
    """Neither a little nor nearly all is rounded to a certainty."""
    return "under 1%" if 0 < share < 0.01 else f"{min(share, 0.99) if share < 1 else 1:.0%}"


def device_share(report: str) -> float:
    found = json.loads(report)
    return min(float(found["device_share"]), 1) if found["evaluations"] else 0


def used_device(device: str | None, reports: Sequence[str]) -> tuple[bool | None, str]:
    """The answer for a fit that opened that device, and a line that says why."""
    if not device:
        return False, "No: this fit ran on the CPU, without OpenCL."
    opened, found = f"this fit opened {device}", [each for each in reports if each]
    shares = [device_share(each) for each in found if json.loads(each)["evaluations"]]
    if not shares and not (reports and all(reports)):
        return None, (
            f"Not known: {opened}, but has no report, so stanforge cannot tell what ran there. "
            "The run is unfinished, its file was edited, or this release did not build its program."
        )
    notice = next(filter(None, (json.loads(each).get("notice") for each in found)), "")
    note = f" It said: {notice}" * bool(notice)
    if not shares and any(json.loads(each).get("draws") for each in found):
        return True, f"Yes: {opened}, and computed the rows of its draws there.{note}"
    if not shares:
        return False, f"No: {opened}, but launched no kernel.{note}"
    some = f", in {len(shares)} of {len(reports)} chains" * (len(shares) < len(reports))
    ran = f"ran {percent(sum(shares) / len(shares))} of a gradient's work there{some}"
    return True, f"Yes: {opened}, and {ran}.{note}"
