"""The files that a build has read, from the lists of the compiler and of `precompile`."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import places

SAVED = "STANFORGE_SAVED"
"""While a saved model is built again, this variable names the folder that mirrors its headers."""

_STANS_OWN = places.TOOLCHAIN / "bin/cmdstan"


def overlay_file(mirror: str) -> str:
    return f"{mirror}.json"


def overlay() -> list[str]:
    """Flags with which clang finds a saved model's headers under their own names."""
    if not (mirror := os.environ.get(SAVED)):
        return []
    return ["-ivfsoverlay", overlay_file(mirror), f"-fmacro-prefix-map={mirror}="]


def original(path: str) -> str:
    return path.removeprefix(os.environ.get(SAVED, ""))


def listed(rule: Path) -> list[str]:
    """The prerequisites in a dependency file."""
    first = rule.read_bytes().replace(b"\\\n", b" ").partition(b"\n")[0]
    words = re.findall(rb"(?:\\ |[^ ])+", first.partition(b": ")[2])
    return [os.fsdecode(re.sub(rb"\\([ #])|\$(\$)", rb"\1\2", word)) for word in words]


def _lines(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).splitlines()


def _checksums(precompiled: Path) -> dict[str, str]:
    rows = (line.split(" ", 2) for line in _lines(precompiled / "sources"))
    return {name: f"{checksum} {size}" for checksum, size, name in rows}


def beyond(precompiled: Path, names: Iterable[str]) -> Iterator[Path]:
    """The user's files, and those in CmdStan's folders that nothing else watches."""
    watched = _checksums(precompiled)
    for name in names:
        if name.removeprefix(f"{_STANS_OWN}/") in watched:
            continue
        real = Path(name).resolve()
        if real.is_relative_to(_STANS_OWN):
            if str(real.relative_to(_STANS_OWN)) not in watched:
                yield Path(name).absolute()
        elif not any(map(real.is_relative_to, (places.TOOLCHAIN, places.LIBRARY))):
            yield Path(name).absolute()


def library(pattern: str, root: Path = places.LIBRARY) -> dict[str, str]:
    """Checksums of files of our C++ library, by their paths in CmdStan's folder."""
    return {
        f"library/{path.relative_to(root)}": hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(root.glob(f"stanforge/*/{pattern}"))
    }


def users_in(precompiled: Path) -> list[str]:
    return [original(name) for name in _lines(precompiled / "headers")]


def edits_in(precompiled: Path) -> dict[str, str]:
    """The files of Stan's, and of our library, that are not as they were installed."""
    shipped = library("*.*", places.ROOT / "share/stanforge/recipe/native")
    for folder in places.TOOLCHAIN.glob("precompiled/*/"):
        shipped |= _checksums(folder)
    return {
        name: checksum
        for name, checksum in (_checksums(precompiled) | library("*.*")).items()
        if shipped.get(name, checksum) != checksum
    }
