"""Runs the activation scripts of added packages, as `conda activate` would.

Python loads this file at every start, so it imports nothing that is slow.
"""

# ruff: noqa: PTH112, PTH120, PTH123, PTH208

import os
import sys

from .runtime import ROOT, Description

_MARK = "STANFORGE_ACTIVATED"
_SOURCE = f"{os.path.dirname(__file__)}/activate.sh"

# The scripts of compilers, and of packages that come unasked. R's would rewrite its own files.
_SKIPPED_SCRIPTS = (
    *(f"activate-{name}" for name in ("binutils", "gcc", "gxx", "gfortran", "clang", "r-base")),
    "libglib_",
    "libxml2",
)
# What chooses the driver, the compiler, and the environment's own Python and R.
_KEPT_NAMES = ("AR", "CC", "CXX", "CFLAGS", "CPPFLAGS", "CXXFLAGS", "LDFLAGS", "LDLIBS", "_")
_KEPT_FAMILIES = (
    *("OCL_ICD_", "POCL_", "CUDA_VISIBLE_DEVICES", "LD_"),
    *("CMDSTAN", "STAN_", "STANCFLAGS", "MAKE", "TBB_"),
    *("PYTHONHOME", "R_HOME", "R_LIBS"),
)


def _files(folder: str, suffix: str, skipped: tuple[str, ...] = ()) -> list[str]:
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [f"{folder}/{n}" for n in names if n.endswith(suffix) and not n.startswith(skipped)]


def _declared(path: str) -> dict[str, str]:
    import json

    with open(path, "rb") as file:
        return {name: str(value) for name, value in json.load(file).items()}


def _exported(scripts: list[str], variables: dict[str, str]) -> dict[str, str]:
    """What the scripts set or change."""
    import subprocess

    # -p keeps the user's BASH_ENV and functions out.
    argv = ["/usr/bin/env", "bash", "-p", _SOURCE, *scripts]
    done = subprocess.run(argv, env=variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    before, _, after = (part.split("\0") for part in os.fsdecode(done.stdout).partition("\0\0"))
    if not any(after):
        print(
            "warning: The added packages are not activated: their scripts ended early.\n"
            f"The scripts are in {os.path.dirname(scripts[0])}, and need bash.",
            file=sys.stderr,
        )
    return dict(entry.split("=", 1) for entry in after if "=" in entry and entry not in before)


def changes(root: str, variables: dict[str, str], redirecting: list[str]) -> dict[str, str]:
    """The variables to set. There are none for the child of a process that has set them."""
    if variables.get(_MARK) == root:
        return {}
    found: dict[str, str] = {}
    for path in _files(f"{root}/etc/conda/env_vars.d", ".json"):
        found |= _declared(path)
    if scripts := _files(f"{root}/etc/conda/activate.d", ".sh", _SKIPPED_SCRIPTS):
        # The mark stops a script that starts Python from coming back here. Only the scripts see
        # CONDA_PREFIX: with it, the user's own conda would install into this environment.
        path = f"{root}/bin:{variables.get('PATH', os.defpath)}"
        own = {_MARK: root, "CONDA_PREFIX": root, "PATH": path}
        found |= _exported(scripts, variables | found | own)
    if "PATH" in found:
        found["PATH"] = ":".join(dict.fromkeys([f"{root}/bin", *found["PATH"].split(":")]))
    allowed = {
        name: value
        for name, value in found.items()
        if name not in (*_KEPT_NAMES, *redirecting) and not name.startswith(_KEPT_FAMILIES)
    }
    return allowed | {_MARK: root} if allowed else {}


def activate(about: Description) -> None:
    os.environ.update(changes(ROOT, dict(os.environ), about.redirecting))


if __name__ == "__main__":  # for site.R, which reads each word up to a NUL
    about = Description()
    words = [about.name, str(about.stock), " ".join(about.redirecting)]
    for pair in changes(ROOT, dict(os.environ), about.redirecting).items():
        words += pair
    sys.stdout.buffer.write(b"".join(os.fsencode(word) + b"\0" for word in words))
