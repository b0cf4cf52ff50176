"""Each model object runs its own copy of its program, safe from later builds of the same file."""

import hashlib
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from . import places, records, replaying

_DAYS_KEPT = 90


def _folder_name(code: bytes) -> str:
    """Another runtime's program would use that runtime's driver, if it started at all."""
    return hashlib.sha256(bytes(places.ROOT) + code).hexdigest()[:32]


def is_sound(kept: Path) -> bool:
    """Whether the copy is whole, and this runtime's. If so, it counts as used today."""
    try:
        if not os.access(kept, os.X_OK) or kept.parent.name != _folder_name(kept.read_bytes()):
            return False
    except OSError:
        return False
    with suppress(OSError):
        os.utime(kept.parent)
    return True


def keep(program: Path, name: str, cache: Path | None = None) -> Path:
    cache = cache or places.cache("models/programs")
    code = program.read_bytes()
    kept = cache / _folder_name(code) / name
    if not is_sound(kept):
        kept.parent.mkdir(parents=True, exist_ok=True)
        places.publish(kept, code, 0o777)
    for old in places.unused(cache.iterdir(), _DAYS_KEPT):
        shutil.rmtree(old, ignore_errors=True)
    return kept


def is_copy(usual: Path, kept: Path) -> bool:
    try:
        return os.access(usual, os.X_OK) and usual.read_bytes() == kept.read_bytes()
    except OSError:
        return False


def put_beside_source(program: Path, usual: Path, force: bool = False) -> None:
    """Scripts look for the program there. What is there and is no program stays."""
    if not os.access(usual.parent, os.W_OK):
        return
    code = program.read_bytes()
    if usual.exists():
        if not usual.is_file():
            return
        found = usual.read_bytes()
        if found[:4] != code[:4] or (not force and is_copy(usual, program)):
            return
    places.publish(usual, code, 0o777)


def restore(kept: Path, record: str) -> Path:
    """The path of a sound copy, which is built again if need be."""
    if is_sound(kept):
        return kept
    print(f"Building the program of the saved model {kept.name} again.", file=sys.stderr)
    with records.workshop() as folder:
        return keep(replaying.replay(record, folder), kept.name)
