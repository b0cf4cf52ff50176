"""Whether a file shows, by its content alone, that an export wrote it and nobody changed it."""

import os
import tarfile
import zlib
from pathlib import Path

from provision.export import bundle, manifest, seal, wsl

_LARGEST_TEXT = 5_000_000
_GZIP = b"\x1f\x8b"


def is_export(path: Path) -> bool:
    if path.is_symlink() or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        start = file.read(_LARGEST_TEXT)
    if start.startswith(_GZIP) or b"\0" in start:
        return _is_archive(path)
    listing = start.replace(b"\r\n", b"\n").startswith(manifest.HEADER)
    return listing or seal.is_intact(start)


def _is_archive(path: Path) -> bool:
    try:
        with tarfile.open(path) as archive:
            return bundle.wrote(archive) or wsl.wrote(archive)
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        return False
