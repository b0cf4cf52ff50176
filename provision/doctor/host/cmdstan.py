"""The user's own CmdStan: where it is, and what its make/local does."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from provision.devices.choice import Choice
from provision.doctor.findings import Finding
from provision.doctor.host.facts import CmdStan
from provision.doctor.host.files import entries, kind_of, text_of

_ASSIGNMENT = re.compile(r"(?:(?:override|export)\s+)*(\w+)\s*(\+|\?|:{0,2})=(.*)")
_OFF = {"false", "0", "no", "off", "f"}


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


def judge(cmdstan: CmdStan, choice: Choice) -> Iterator[Finding]:
    if cmdstan.ours:
        return  # its makefile closes these traps
    settings, file = cmdstan.settings, f"{cmdstan.path}/make/local"
    per_model = "ask for each model: cpp_options = list(stan_opencl = TRUE) in R."
    opencl = settings.get("STAN_OPENCL", "")
    if opencl.strip("\"'").lower() in _OFF:
        yield Finding(
            "make-local-false",
            f"{file} has STAN_OPENCL={opencl}. Any value at all turns OpenCL on.",
            "Delete that line, and compile your models again.",
        )
    elif opencl:
        yield Finding(
            "make-local-opencl",
            f'{file} has STAN_OPENCL={opencl}, so every model is built for OpenCL: a "CPU" run '
            "is no baseline, and cmdstanr may refuse opencl_ids.",
            f"Delete that line, and {per_model}",
            problem=False,
        )
    if settings.get("STAN_THREADS"):
        yield Finding(
            "make-local-threads",
            f"{file} sets STAN_THREADS. With OpenCL, chains that run as threads of one process "
            "crash, or finish with wrong values.",
            "Delete that line, or run one process for each chain "
            "(force_one_process_per_chain=True in cmdstanpy).",
            problem=bool(opencl),
        )
    names = ("OPENCL_PLATFORM_ID", "OPENCL_DEVICE_ID")
    ids = ":".join(settings.get(name) or "0" for name in names)
    if choice.ids and settings.keys() & set(names) and ids != "{}:{}".format(*choice.ids):
        yield Finding(
            "make-local-ids",
            f"{file} builds models for the device at {ids}, and the GPU to use is at "
            f"{choice.ids[0]}:{choice.ids[1]}.",
            f"Set {names[0]}={choice.ids[0]} and {names[1]}={choice.ids[1]} there, "
            "then run `make clean-all build` in that CmdStan.",
        )
    if "--use-opencl" in settings.get("STANCFLAGS", ""):
        yield Finding(
            "make-local-stancflags",
            f"{file} puts --use-opencl in STANCFLAGS. STAN_OPENCL adds it again, and stanc "
            "refuses it twice; without STAN_OPENCL, the model does not compile.",
            f"Remove the flag, and {per_model}",
        )
    if cmdstan.math_settings.get("STAN_OPENCL") and not opencl:
        yield Finding(
            "make-local-misplaced",
            f"STAN_OPENCL is set in {cmdstan.path}/stan/lib/stan_math/make/local, which CmdStan "
            "does not read.",
            f"Delete that line, and {per_model}",
        )
    if not cmdstan.can_build_opencl:
        yield Finding(
            "cmdstan-read-only",
            f"You cannot write to {cmdstan.path}, where the first OpenCL model has to put "
            "main_opencl.o.",
            "Run `stanforge build`, or install a CmdStan of your own.",
        )
