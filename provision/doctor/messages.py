"""Recognising an error message, and reading it beside a list of devices.

The messages are in known/. Patterns ignore case, and see each run of white space as one space.
A cause comes before its consequences, and words that one entry has matched are hidden from the
rest. `unless` names the codes that explain the same failure better. `remedy` must suit any GPU that
can print the message; `remedy_for` has better ones for nvidia, amd, intel and wsl.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from provision.backports import tomllib
from provision.devices.choice import Choice
from provision.devices.inventory import Ids, Inventory
from provision.doctor import opencl_errors, vendors
from provision.doctor.device_findings import in_r
from provision.doctor.findings import Finding

# A build log says why it failed near its start or its end.
_READ_FROM_EACH_END = 100_000

_SPECIFIC = ("stanforge", "interfaces", "compiling", "containers", "amd-intel", "nvidia", "opencl")
_VAGUE = ("vague",)
# Colours, a forum's quote marks, and the prefixes that knitr and cmdstanr give each line.
_DECORATION = re.compile(r"(?m)\x1b\[[\d;]*m|^(?:[ #]*>)+|^##+ |^Chain \d+:? (?!finished)")

_ASKED_IDS = (
    r"OpenCL platform (?P<p>\d{1,4}), device (?P<d>\d{1,4}) was asked for",
    r"opencl(?:_ids)? ?[=(] ?(?:opencl\()?(?:ids ?= ?)?c?[(\[](?P<p>\d{1,4})L?, ?(?P<d>\d{1,4})",
    r"\bplatform ?= ?(?P<p>\d{1,4})\b.{0,30}?\bdevice ?= ?(?P<d>\d{1,4})",
    r"\bdevice ?= ?(?P<d>\d{1,4})\b.{0,30}?\bplatform ?= ?(?P<p>\d{1,4})",
)


@cache
def known_messages(files: tuple[str, ...] = (*_SPECIFIC, *_VAGUE)) -> list[dict[str, Any]]:
    paths = (Path(__file__).with_name("known") / f"{name}.toml" for name in files)
    return [known for path in paths for known in tomllib.loads(path.read_text("utf-8"))["message"]]


def _match(files: tuple[str, ...], text: str, circumstances: Sequence[str]) -> list[Finding]:
    findings: list[Finding] = []
    codes: set[str] = set()
    for known in known_messages(files):
        pattern = re.compile(known["pattern"], re.IGNORECASE)
        if not (found := pattern.search(text)):
            continue
        text = pattern.sub("...", text)
        is_problem = known.get("problem", True)
        if codes.isdisjoint(known.get("unless", ())) and not (
            is_problem and known["code"] in codes
        ):
            special = known.get("remedy_for", {})
            remedy = next((special[it] for it in circumstances if it in special), known["remedy"])
            detail = f"'{found[0][:80]}': {known['cause']}"
            findings.append(Finding(known["code"], detail, remedy, is_problem))
            codes.add(known["code"])
    return findings


def recognise(text: str, inventory: Inventory, choice: Choice) -> list[Finding]:
    if len(text) > 2 * _READ_FROM_EACH_END:
        text = f"{text[:_READ_FROM_EACH_END]} {text[-_READ_FROM_EACH_END:]}"
    text = " ".join(_DECORATION.sub("", text).replace("\\_", "_").split())
    named, circumstances = opencl_errors.with_names(text), vendors.circumstances(text, choice)
    findings = [
        _about_ids(each, text, inventory, choice) if each.code == "wrong-ids" else each
        for each in _match(_SPECIFIC, named, circumstances)
    ]
    if not any(each.problem for each in findings):
        vague = opencl_errors.recognise(named)
        findings += [vague] if vague else _match(_VAGUE, named, circumstances)[:1]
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
