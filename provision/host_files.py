"""Looking at a host's files. One that cannot be read is a fact about the host, not an error."""

from contextlib import suppress
from pathlib import Path

_LARGEST_BYTES = 1_000_000


def kind_of(path: Path) -> str:
    with suppress(OSError):
        if path.exists():
            return "folder" if path.is_dir() else "file" if path.is_file() else "missing"
    return "missing"


def text_of(path: Path, exact: bool = False) -> str:
    """`exact` keeps carriage returns and a byte-order mark."""
    if kind_of(path) == "file":
        encoding, newline = ("utf-8", "") if exact else ("utf-8-sig", None)
        with (
            suppress(OSError),
            path.open(encoding=encoding, errors="replace", newline=newline) as f,
        ):
            return f.read(_LARGEST_BYTES)
    return ""


def entries(folder: Path, pattern: str) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.glob(pattern))
    return []
