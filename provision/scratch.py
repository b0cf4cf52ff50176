"""Temporary folders for builds and checks."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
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
    with files.locked(cache_lock(), shared=True):
        scratch_root().mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=scratch_root()) as folder:
            yield Path(folder).resolve()
