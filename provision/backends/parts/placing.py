"""Putting the user's file, or package, from one part into another.

A file is linked, never moved: a session that is still running, or a path that was written
down, finds it where it was.
"""

import filecmp
import json
import os
import shutil
import uuid
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from provision import files
from provision.backends.parts.installed import IN_TRANSIT, MAKE_LOCAL, Installed, folders_above


def place(name: str, old: Installed, new: Installed, *, always: bool = False) -> bool:
    """Of two versions that are both the user's, the newer takes the name, unless `always`."""
    source, target = old.path / name, new.path / name
    if target.parent.resolve() != new.path.resolve() / Path(name).parent:
        return False
    try:
        if source.is_dir() and not source.is_symlink():
            target.mkdir(parents=True, exist_ok=True)
            return True
        text = _renamed(source.read_bytes(), old, new) if _names_its_build(name, source) else None
        if os.path.lexists(target) and not new.is_ours(name, target.lstat()):
            if _alike(source, target) or (text and text == target.read_bytes()):
                return True
            if not always and source.lstat().st_mtime_ns <= target.lstat().st_mtime_ns:
                return False
            if target.lstat().st_nlink == 1:
                target.rename(f"{target}.~{uuid.uuid4().hex[:6]}~")
        with files.replacing(target) as partial:
            if text is None:
                files.link_or_copy(source, partial)
            else:
                partial.write_bytes(text)
                shutil.copystat(source, partial)
    except (FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return False  # a file on one side and a folder on the other, or it has just been deleted
    return True


def place_together(
    names: Collection[str], replaced: Collection[str], old: Installed, new: Installed
) -> bool:
    """Places all of `names` or none, and removes `replaced` from `new`.

    Both are listed first, so that after a kill the next handover can tell and remove the pieces.
    """
    listed = [*_times(old, names), *_times(new, replaced)]
    with files.uninterrupted():
        files.write_text(new.path / IN_TRANSIT, json.dumps(listed))
        for name in replaced:
            files.remove(new.path / name)
        _prune(new, replaced)
        if placed := all(place(name, old, new, always=True) for name in sorted(names)):
            (new.path / IN_TRANSIT).unlink()
        remove_pieces(new)
    return placed


def remove_pieces(part: Installed) -> None:
    listed = part.in_transit()
    names = {name for name, _ in listed}
    for name in names:
        files.remove_partials(part.path / name)
    for name, _ in listed.intersection(_times(part, names)):
        files.remove(part.path / name)
    _prune(part, names)
    (part.path / IN_TRANSIT).unlink(missing_ok=True)


def _times(part: Installed, names: Collection[str]) -> list[tuple[str, int]]:
    present = [name for name in names if os.path.lexists(part.path / name)]
    return [(name, (part.path / name).lstat().st_mtime_ns) for name in present]


def _prune(part: Installed, names: Collection[str]) -> None:
    """Python would import an empty folder, or one that is left with only its __pycache__."""
    for folder in (part.path / name for name in sorted(folders_above(names), reverse=True)):
        with suppress(OSError):  # it is gone, or holds something else
            if list(folder.iterdir()) == [folder / "__pycache__"]:
                shutil.rmtree(folder / "__pycache__")
            folder.rmdir()


def _alike(first: Path, second: Path) -> bool:
    if first.lstat().st_ino == second.lstat().st_ino:
        return True
    return first.is_file() and second.is_file() and filecmp.cmp(first, second)


def _names_its_build(name: str, source: Path) -> bool:
    """Stock CmdStan's make/local does, and so do the scripts that pip writes."""
    if source.is_symlink() or not source.is_file():
        return False
    if name.rpartition("/")[0] != "bin":
        return name == MAKE_LOCAL
    with source.open("rb") as file:
        return file.read(2) == b"#!"


def _renamed(text: bytes, old: Installed, new: Installed) -> bytes:
    text = text.replace(old.built_as.encode(), new.built_as.encode())
    return text.replace(old.toolchain.encode(), new.toolchain.encode())
