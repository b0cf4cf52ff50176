"""Which parts of a prefix are in use."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from provision.backends.parts.installed import COMPLETE, Installed


def in_use(parts: Sequence[Installed]) -> set[str]:
    """The names of those that a process has locked, loaded, or been pointed at."""
    whole = [part for part in parts if part.whole]
    used = {part.path.name for part in whole if _is_locked(part)}
    for trace in _traces():
        used |= {part.path.name for part in whole if bytes(part.path) in trace}
    return used


def _is_locked(part: Installed) -> bool:
    """Python, and so `run`, holds this lock. It shows from other machines and to other users."""
    try:
        with (part.path / COMPLETE).open("r+") as mark:  # NFS locks only what is open for writing
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _traces() -> Iterator[bytes]:
    """R and a model's program hold no lock."""
    for process in Path("/proc").glob("[0-9]*"):
        if process.name == str(os.getpid()):
            continue
        for name in ("maps", "environ", "cmdline"):
            with suppress(OSError):  # it has ended, or is another user's
                yield (process / name).read_bytes()
        with suppress(OSError):
            yield bytes((process / "cwd").readlink())
