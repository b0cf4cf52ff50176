"""Recognising an error message, and reading it beside a list of devices."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from provision.devices.choice import Choice
from provision.devices.inventory import Ids, Inventory
from provision.doctor.device_findings import in_r
from provision.doctor.findings import Finding

# A build log says why it failed near its start or its end.
_READ_FROM_EACH_END = 100_000

_ASKED_IDS = (
    r"OpenCL platform (?P<p>\d{1,4}), device (?P<d>\d{1,4}) was asked for",
    r"opencl(?:_ids)? ?[=(] ?(?:opencl\()?(?:ids ?= ?)?c?[(\[](?P<p>\d{1,4})L?, ?(?P<d>\d{1,4})",
    r"\bplatform ?= ?(?P<p>\d{1,4})\b.{0,30}?\bdevice ?= ?(?P<d>\d{1,4})",
    r"\bdevice ?= ?(?P<d>\d{1,4})\b.{0,30}?\bplatform ?= ?(?P<p>\d{1,4})",
)


def known_messages() -> list[dict[str, Any]]:
    with Path(__file__).with_name("messages.toml").open("rb") as file:
        return list(tomllib.load(file)["message"])


def recognise(text: str, inventory: Inventory, choice: Choice) -> list[Finding]:
    if len(text) > 2 * _READ_FROM_EACH_END:
        text = f"{text[:_READ_FROM_EACH_END]} {text[-_READ_FROM_EACH_END:]}"
    text = " ".join(re.sub(r"(?m)^(?:[ #]*>)+", "", text).replace("\\_", "_").split())
    findings: list[Finding] = []
    for known in known_messages():
        found = re.search(known["pattern"], text, re.IGNORECASE)
        if found and not any(each.code in known.get("unless", ()) for each in findings):
            detail = f"'{found[0][:80]}': {known['cause']}"
            finding = Finding(known["code"], detail, known["remedy"], known.get("problem", True))
            if finding.code == "wrong-ids":
                finding = _about_ids(finding, text, inventory, choice)
            findings.append(finding)
    return findings or [
        Finding(
            "unknown-error",
            "This is not an error that stanforge knows.",
            "Give the whole message, with the lines before it. `stanforge doctor` checks this "
            "machine, and `stanforge doctor --report` writes a summary to post.",
            problem=False,
        )
    ]


def _asked_ids(text: str) -> Ids | None:
    found = next(filter(None, (re.search(pattern, text) for pattern in _ASKED_IDS)), None)
    return (int(found["p"]), int(found["d"])) if found else None


def _about_ids(general: Finding, text: str, inventory: Inventory, choice: Choice) -> Finding:
    """Stan says CL_INVALID_DEVICE only for an index past the end of its own list."""
    asked, best = _asked_ids(text), choice.device or choice.likely
    ours = re.search(r"but the devices are: (.{0,600}?) Use platform 0, device 0", text)
    listed = next((each for each in inventory.devices if asked and each.ids == asked), None)
    about_platform = "CL_INVALID_PLATFORM" in text.upper()
    if ours and asked and not listed:
        return replace(
            general,
            detail=f"Stan was asked for {asked[0]}:{asked[1]}, and its devices are: {ours[1]}. "
            "A stanforge environment shows one driver, whatever clinfo lists outside it.",
            remedy="Use opencl_ids = c(0, 0).",
        )
    # An index of 0 is never past the end, so that cannot have been the id that was refused.
    if not asked and best and best.ids and best.ids[0 if about_platform else 1] > 0:
        listed = best
    if listed:
        premise = "which is what Stan was asked for" if asked else "presumably what was asked for"
        return Finding(
            "different-driver-list",
            f"clinfo lists {listed.label}, {premise}, but Stan's own list ended before that id. "
            "So R (or Python) saw a different driver list than the shell did. Usually ~/.bashrc "
            "sets OCL_ICD_VENDORS or LD_LIBRARY_PATH for a hand-built driver, RStudio does not "
            "read that file, and R loads the system's driver, which has only the CPU.",
            "Use opencl_ids = c(0, 0), the only ids in a stanforge environment."
            if ours
            else 'Confirm it with system("clinfo -l") in R. Then put the same variables in '
            "~/.Renviron and restart R, or run `stanforge build`, which needs none.",
        )
    if best and best.ids:
        wrong = f"{asked[0]}:{asked[1]} is not in" if asked else "The ids are past the end of"
        return replace(
            general,
            detail=f"{wrong} the list of devices, which has {best.label}. Ids count from 0.",
            remedy=f"Pass {in_r(best)}. If that fails too, R sees other drivers than the shell: "
            'compare system("clinfo -l") in R.',
        )
    return general
