"""A folder to write in, beside where the result goes. It does not outlast even a killed process."""

import fcntl
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from provision import files

_PREFIX = ".stanforge-"
_LOCK = "staging.lock"


def sweep(parent: Path) -> None:
    """Removes what a power cut, or the end of a whole job, has left there."""
    for lock in list(parent.glob(f"{_PREFIX}*/{_LOCK}")):
        with suppress(OSError), lock.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            files.remove(lock.parent)


@contextmanager
def folder_in(parent: Path) -> Iterator[Path]:
    sweep(parent)
    with tempfile.TemporaryDirectory(dir=parent, prefix=_PREFIX) as scratch:
        # Its input ends when this process does, however that happens.
        janitor = ["/bin/sh", "-c", 'read -r _ || rm -rf -- "$0"', scratch]
        with (
            subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True) as waiting,
            Path(scratch, "new.lock").open("w") as lock,
        ):
            with suppress(OSError):  # on a disk with no locks, it is never swept
                fcntl.flock(lock, fcntl.LOCK_EX)
                Path(lock.name).rename(Path(scratch, _LOCK))
            try:
                yield Path(scratch)
            finally:
                waiting.communicate(b"\n")


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yields where to write what a new or empty folder gets, only on success."""
    path = folder.absolute()
    with folder_in(next(each for each in (path, *path.parents) if each.exists())) as scratch:
        (made := scratch / "made").mkdir()
        yield made
        path.mkdir(parents=True, exist_ok=True)
        with files.uninterrupted():
            for entry in list(made.iterdir()):
                entry.rename(path / entry.name)
