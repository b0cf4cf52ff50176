"""The Python distributions that a lock's conda packages install, as the resolver is shown them.

They are read from the packages, because names differ: conda's pytorch is PyPI's torch, and
conda's tzdata is not PyPI's.
"""

import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from rattler.package_streaming import extract

from provision.recipe import packages
from provision.recipe.locks import Lock, Package
from provision.scratch import scratch_folder


@dataclass(frozen=True)
class Distribution:
    name: str
    version: Version
    extras: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    """What its extras require. What it needs without them, conda has already settled."""

    def write_stand_in(self, folder: Path) -> Path:
        """A wheel that holds only this metadata."""
        stem = f"{self.name.replace('-', '_')}-{self.version}"
        lines = ["Metadata-Version: 2.1", f"Name: {self.name}", f"Version: {self.version}"]
        lines += [f"Provides-Extra: {extra}" for extra in self.extras]
        lines += [f"Requires-Dist: {requirement}" for requirement in self.optional]
        path = folder / f"{stem}-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join([*lines, ""]))
            wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            wheel.writestr(f"{stem}.dist-info/RECORD", "")
        return path


def distributions(lock: Lock) -> dict[str, Distribution]:
    for_python = tuple(filter(_is_for_python, lock.packages))
    packages.fetch(replace(lock, packages=for_python))
    return {found.name: found for package in for_python for found in _held_by(package)}


def _is_for_python(package: Package) -> bool:
    """conda-forge marks these with "py" in the build string. Python's own says "cpython"."""
    return "py" in package.file_name.rpartition("-")[2].replace("cpython", "")


@cache
def _held_by(package: Package) -> list[Distribution]:
    held = []
    with scratch_folder() as folder:
        (folder / package.file_name).symlink_to(packages.cached(package))
        extract(folder / package.file_name, folder / "files")
        sites = [folder / "files/site-packages", *folder.glob("files/lib/python3*/site-packages")]
        for found in metadata.distributions(path=list(map(str, sites))):
            with suppress(InvalidVersion):  # then nothing on PyPI can depend on it either
                held.append(
                    Distribution(
                        canonicalize_name(found.name),
                        Version(found.version),
                        tuple(found.metadata.get_all("Provides-Extra") or ()),
                        tuple(filter(_is_optional, found.requires or ())),
                    )
                )
    return held


def _is_optional(requirement: str) -> bool:
    try:
        return "extra" in str(Requirement(requirement).marker)
    except InvalidRequirement:
        return False
