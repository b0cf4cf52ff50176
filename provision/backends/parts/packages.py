"""The packages that pip and R have installed in a runtime, each as the set of its files."""

import csv
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from provision.backends.parts.installed import Installed

LIBRARY = re.compile(r"(lib/python3\.\d+/site-packages|lib/R/library)/([^/-]+)")
"""Matches the start of a package's file: its library, and the name of an entry there."""

_PYTHONS = re.compile(r"(lib/python3\.\d+/site-packages)/([^/-]+)-[^/]*\.(dist|egg)-info(/|$)")
_RS = re.compile(r"lib/R/library/[^/]+(?=/DESCRIPTION$)")


@dataclass(frozen=True)
class Package:
    key: str
    """The same for all of its versions."""
    description: str
    """Its RECORD or DESCRIPTION, which each installation writes anew."""
    installed_at: int
    files: frozenset[str]

    def is_same_installation(self, other: "Package") -> bool:
        return (self.description, self.installed_at) == (other.description, other.installed_at)


def key_of(name: str) -> str | None:
    """The key of the package that this file describes, if it describes one."""
    if found := _PYTHONS.match(name):
        return f"{found[1]}/{canonicalize_name(found[2])}"
    return found[0] if (found := _RS.match(name)) else None


def among(part: Installed, names: Collection[str]) -> list[Package]:
    """The packages that these files of a part make up, the latest first."""
    found, known = [], set(names)
    for name in names:
        if (key := key_of(name)) and name.endswith((".dist-info/RECORD", f"{key}/DESCRIPTION")):
            folder = name.rpartition("/")[0] + "/"
            own = {each for each in names if each.startswith(folder)}
            if name.endswith("RECORD"):
                own |= known & {each for each, _ in recorded(part.path, name)}
            found.append(Package(key, name, (part.path / name).lstat().st_mtime_ns, frozenset(own)))
    return sorted(found, key=lambda package: -package.installed_at)


def recorded(runtime: Path, record: str) -> Iterator[tuple[str, str]]:
    """Each file of a wheel's RECORD, by its path in the runtime, with its size if that is given."""
    site = record.rsplit("/", 2)[0]
    for row in csv.reader(os.fsdecode((runtime / record).read_bytes()).splitlines()):
        if len(row) == 3:
            yield os.path.normpath(f"{site}/{row[0]}"), row[2]
