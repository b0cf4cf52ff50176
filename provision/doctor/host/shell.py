"""Variables that a shell's start-up files set, and that RStudio, Jupyter and cron never see.

The files are read and never run, because doctor changes nothing.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from provision.devices.inventory import Inventory
from provision.doctor.findings import Finding
from provision.doctor.host.facts import Export, Facts
from provision.host_files import entries, text_of

_START_UP_FILES = (".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zprofile")
_NAMES = "OCL_ICD_[A-Z]+|OPENCL_VENDOR_PATH|POCL_[A-Z_]+|RUSTICL_ENABLE|LD_LIBRARY_PATH"
_ASSIGNMENT = re.compile(rf"(?:^\s*|\bexport\s+)({_NAMES})=(\S*)")
_ABOUT_OPENCL = re.compile("(?i)pocl|opencl|rocm|wsl|oneapi")


def assigned(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        for name, value in _ASSIGNMENT.findall(line.partition("#")[0]):
            if name != "LD_LIBRARY_PATH" or _ABOUT_OPENCL.search(value):
                yield number, name


def find_exports(home: Path) -> tuple[Export, ...]:
    everywhere = text_of(home / ".Renviron") + "\n" + text_of(Path("/etc/environment"))
    known_to_r = {name for _, name in assigned(re.sub(" ?= ?", "=", everywhere))}
    files = [*(home / name for name in _START_UP_FILES), *entries(Path("/etc/profile.d"), "*.sh")]
    return tuple(
        Export(name, f"{file}, line {number}")
        for file in files
        for number, name in assigned(text_of(file))
        if name not in known_to_r
    )


def without(exports: tuple[Export, ...], variables: Mapping[str, str]) -> dict[str, str]:
    names = {export.variable for export in exports}
    return {name: value for name, value in variables.items() if name not in names}


def _listed(inventory: Inventory) -> str:
    return "; ".join(device.label for device in inventory.devices) or "no device"


def judge(facts: Facts) -> Iterator[Finding]:
    if not facts.exports:
        return
    places = "; ".join(f"{each.variable} in {each.place}" for each in facts.exports)
    detail = f"Only a shell sets {places}. RStudio, Jupyter and cron jobs do not read such files."
    bare = facts.without_exports
    differs = bare is not None and _listed(bare) != _listed(facts.inventory)
    if bare and differs:
        detail += f" This shell sees {_listed(facts.inventory)}. They see {_listed(bare)}."
    yield Finding(
        "shell-only-variable",
        detail,
        "Put the same settings, with full paths, in ~/.Renviron, or start R or Python from this "
        "shell. An environment from `stanforge build` needs no variable.",
        problem=differs,
    )
