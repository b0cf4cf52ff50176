"""Where this runtime's files are, and how a file is put where others may be reading."""

import os
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from .. import runtime

ROOT = Path(runtime.ROOT)
CMDSTAN = ROOT / "bin/cmdstan"
TOOLCHAIN = (CMDSTAN / "toolchain").resolve()
LIBRARY = CMDSTAN / "library"
STANC = ROOT / "lib/stanforge/stanc"


def cache(name: str, variables: Mapping[str, str] | None = None) -> Path:
    printed = subprocess.check_output([ROOT / "lib/stanforge/print-cache", name], env=variables)
    return Path(os.fsdecode(printed[:-1]))


def publish(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Nobody sees half of the file, and a running program is never written to."""
    partial = path.with_name(f".stanforge.{os.urandom(6).hex()}")
    try:
        partial.touch(mode)
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def unused(paths: Iterable[Path], days: int) -> Iterator[Path]:
    for path in paths:
        with suppress(FileNotFoundError):  # another build was quicker
            if time.time() - path.stat().st_mtime > days * 86400:
                yield path
