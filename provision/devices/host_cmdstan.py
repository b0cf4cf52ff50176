"""The user's own CmdStan. Its place and its make/local decide which ICD loader a model gets."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from provision.host_files import entries, kind_of, text_of

_ASSIGNMENT = re.compile(r"(?:(?:override|export)\s+)*(\w+)\s*(\+|\?|:{0,2})=(.*)")


@dataclass(frozen=True)
class CmdStan:
    path: str
    settings: Mapping[str, str] = field(default_factory=dict)
    """What make/local sets."""
    math_settings: Mapping[str, str] = field(default_factory=dict)
    """What Stan Math's own make/local sets."""
    can_build_opencl: bool = True
    ours: bool = False


def make_settings(text: str) -> dict[str, str]:
    """The variables that a makefile sets outside any condition."""
    settings: dict[str, str] = {}
    depth = 0
    for line in text.replace("\\\n", " ").split("\n"):
        line = line.partition("#")[0].strip()
        depth += bool(re.match(r"ifn?(eq|def)\b", line)) - (line == "endif")
        if depth > 0:
            continue
        if found := _ASSIGNMENT.fullmatch(line):
            name, operator, value = found[1], found[2], found[3].strip()
            if operator == "+":
                value = f"{settings.get(name, '')} {value}".strip()
            settings[name] = settings.get(name, value) if operator == "?" else value
        elif found := re.fullmatch(r"(?:override\s+)?undefine\s+(\w+)", line):
            settings.pop(found[1], None)
    return settings


def find(variables: Mapping[str, str], home: Path) -> CmdStan | None:
    """Looks where cmdstanr and cmdstanpy do, and takes the newest version there."""
    places = [Path(variables["CMDSTAN"])] if variables.get("CMDSTAN") else []
    if variables.get("CONDA_PREFIX"):
        places.append(Path(variables["CONDA_PREFIX"], "bin/cmdstan"))
    for place in [*places, home / ".cmdstan", home / ".cmdstanr"]:
        versions = sorted(entries(place, "cmdstan-*"), key=_version, reverse=True)
        for path in [place, *versions]:
            if kind_of(path / "makefile") == "file":
                return CmdStan(
                    str(path),
                    make_settings(text_of(path / "make/local")),
                    make_settings(text_of(path / "stan/lib/stan_math/make/local")),
                    os.access(path, os.W_OK) or bool(entries(path, "src/cmdstan/main*opencl.o")),
                    ours=kind_of(path / "toolchain/share/stanforge") == "folder",
                )
    return None


def _version(path: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", path.name)]
