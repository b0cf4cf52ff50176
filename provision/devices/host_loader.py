"""Finding the ICD loader and the drivers as the dynamic linker would for a Stan program."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from provision.devices.host_cmdstan import CmdStan
from provision.host_files import entries, kind_of, text_of

SYSTEM_VENDORS = "/etc/OpenCL/vendors"

_LOADER = "libOpenCL.so.1"
_LINKER_FOLDERS = ("/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib")


@dataclass(frozen=True)
class Icd:
    file: str
    library: str
    found: bool


@dataclass(frozen=True)
class Loader:
    path: str
    vendors: str
    """Where it looks for ICD files when no variable says otherwise."""
    takes_a_file: bool = True
    """ocl-icd accepts one file in OCL_ICD_VENDORS; Khronos's loader only a folder."""


@dataclass(frozen=True)
class OpenCL:
    """How the user's own Stan would reach a driver."""

    loader: Loader | None = None
    other_loaders: tuple[str, ...] = ()
    vendors_variable: str | None = None
    vendors: str = SYSTEM_VENDORS
    vendors_kind: str = "folder"
    """folder, file or missing."""
    icds: tuple[Icd, ...] = ()
    system_icds: tuple[Icd, ...] = ()
    linkable: bool = True
    has_nvidia_library: bool = False


@cache
def _linker_cache() -> list[Path]:
    """The 64-bit libraries that ldconfig knows, in its order of preference."""
    with suppress(OSError, subprocess.TimeoutExpired):
        ldconfig = shutil.which("ldconfig") or "/sbin/ldconfig"
        listed = subprocess.run([ldconfig, "-p"], capture_output=True, timeout=2).stdout
        return [Path(os.fsdecode(path)) for path in re.findall(rb"64[^)\n]*\) => (.+)", listed)]
    return []


def _in(folders: Iterable[str], name: str) -> list[Path]:
    return [path for folder in folders if folder and os.access(path := Path(folder, name), os.R_OK)]


def locate(name: str, variables: Mapping[str, str], first: Iterable[str] = ()) -> list[Path]:
    """Each different file of that name, starting with the one that would be loaded."""
    if "/" in name:
        return _in(["."], name)
    found = _in([*first, *variables.get("LD_LIBRARY_PATH", "").split(":")], name)
    found += [path for path in _linker_cache() if path.name == name and path.exists()]
    different: dict[Path, Path] = {}
    for path in [*found, *_in(_LINKER_FOLDERS[1:], name)]:
        different.setdefault(path.resolve(), path)
    return list(different.values())


def _link_flags(variables: Mapping[str, str], cmdstan: CmdStan | None) -> str:
    settings = cmdstan.settings if cmdstan else {}
    flags = [value for name, value in settings.items() if name.startswith(("LD", "CXXFLAGS"))]
    return " ".join([*flags, variables.get("LDFLAGS", "")])


def _run_paths(variables: Mapping[str, str], cmdstan: CmdStan | None) -> list[str]:
    """Folders built into the program. conda's CmdStan is PREFIX/bin/cmdstan, and adds its own."""
    folders = re.findall(r"-rpath[,=]\"?([^\s,\"]+)", _link_flags(variables, cmdstan))
    if cmdstan and cmdstan.path.endswith("/bin/cmdstan"):
        folders.append(f"{cmdstan.path.removesuffix('/bin/cmdstan')}/lib")
    elif not cmdstan and variables.get("CONDA_PREFIX"):
        folders.append(f"{variables['CONDA_PREFIX']}/lib")
    return folders


def _loader(path: Path) -> Loader:
    """The folder of ICD files is compiled in, and conda rewrites it as it installs."""
    content = path.read_bytes()
    end = content.find(b"/etc/OpenCL/vendors")
    prefix = os.fsdecode(content[content.rfind(b"\0", 0, end) + 1 : end]) if end > 0 else ""
    vendors = prefix + SYSTEM_VENDORS if prefix.startswith("/") else SYSTEM_VENDORS
    return Loader(str(path), vendors, takes_a_file=b"OCL Icd free software" in content)


def _icds(place: Path, variables: Mapping[str, str], first: list[str]) -> tuple[Icd, ...]:
    found = []
    for file in [place] if kind_of(place) == "file" else entries(place, "*.icd"):
        # Loaders drop the newline and nothing else, so a CR, space or BOM breaks the name.
        library = text_of(file, exact=True).partition("\n")[0]
        exists = library and "\0" not in library and locate(library, variables, first)
        found.append(Icd(str(file), library, bool(exists)))
    return tuple(found)


def find_opencl(variables: Mapping[str, str], cmdstan: CmdStan | None) -> OpenCL:
    first = _run_paths(variables, cmdstan)
    paths = locate(_LOADER, variables, first)
    loader = _loader(paths[0]) if paths else None
    redirects = ["OCL_ICD_VENDORS"]
    if loader is None or loader.takes_a_file:
        redirects.append("OPENCL_VENDOR_PATH")
    variable = next((name for name in redirects if variables.get(name)), None)
    default = loader.vendors if loader else SYSTEM_VENDORS
    vendors = Path(variables[variable] if variable else default)
    if vendors.suffix == ".icd" and _in([default], str(vendors)):
        vendors = default / vendors  # ocl-icd looks for a bare file name in its own folder
    link_folders = [
        *first,
        *re.findall(r"-L\s*\"?([^\s\"]+)", _link_flags(variables, cmdstan)),
        *variables.get("LIBRARY_PATH", "").split(":"),
        *_LINKER_FOLDERS,
        *(str(path.parent) for path in _linker_cache() if path.match("/usr/lib/*/libc.so.6")),
    ]
    return OpenCL(
        loader=loader,
        other_loaders=tuple(map(str, paths[1:])),
        vendors_variable=variable,
        vendors=str(vendors),
        vendors_kind=kind_of(vendors),
        icds=_icds(vendors, variables, [*first, *(str(path.parent) for path in paths[:1])]),
        system_icds=_icds(Path(SYSTEM_VENDORS), variables, []),
        linkable=bool(_in(link_folders, "libOpenCL.so")),
        has_nvidia_library=bool(locate("libnvidia-opencl.so.1", variables)),
    )
