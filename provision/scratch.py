"""Temporary folders for builds and checks."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from provision import files, places


def scratch_root() -> Path:
    """In the cache, because /tmp is often small, mounted noexec, or hidden from the engine."""
    return places.cache() / "scratch"


def cache_lock() -> Path:
    """Shared by all who use the cache; `clean` takes it alone."""
    return places.cache() / "lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """With a read-only home, it is in the system's temporary folder."""
    with ExitStack() as stack:
        root = None
        if _can_write(cache_lock()) and _can_write(scratch_root()):
            stack.enter_context(files.locked(cache_lock(), shared=True))
            root = scratch_root()
            root.mkdir(exist_ok=True)
        yield Path(stack.enter_context(tempfile.TemporaryDirectory(dir=root))).resolve()


def _can_write(path: Path) -> bool:
    nearest = next(each for each in (path, *path.parents) if os.access(each, os.F_OK))
    return os.access(nearest, os.W_OK)
