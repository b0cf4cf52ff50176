"""The list of the files that an export wrote in a folder, in the form that sha256sum reads."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from provision import files
from provision.backports import sha256_of

HEADER = b"# What `stanforge export --force` may replace, while the checksum still fits.\n"

_LINE = re.compile(r"(?m)^([0-9a-f]{64})  (.+)$")


class Entry(NamedTuple):
    name: str
    """The path from the export's folder."""
    sha256: str

    @classmethod
    def of(cls, folder: Path, name: str) -> "Entry":
        return cls(name, sha256_of(folder / name))


def read(path: Path) -> set[Entry]:
    text = path.read_text("utf-8", "replace") if path.is_file() else ""
    return {Entry(name, sha256) for sha256, name in _LINE.findall(text)}


def write(path: Path, entries: Iterable[Entry]) -> None:
    lines = "".join(f"{entry.sha256}  {entry.name}\n" for entry in sorted(entries))
    files.write_text(path, HEADER.decode() + lines)
