"""Giving the published runtime the files that the user saved in the ones before it.

A file is linked, never moved: a session that is still running, or a path that was written
down, finds it where it was.
"""

import filecmp
import json
import re
import shutil
import uuid
from pathlib import Path

from provision import files, output
from provision.backends.parts.installed import CMDSTAN, HANDED_OVER, Installed, parts_in

_PACKAGE = re.compile(r"(lib/python3\.\d+/site-packages|lib/R/library)/[^/-]+")
_MAKE_LOCAL = f"{CMDSTAN}/make/local"


def receive(published: Installed) -> None:
    """Call it with the folder's lock held."""
    if not (published.whole and published.environment):
        return
    parts = {part.path.name: part for part in parts_in(published.path.parent)}
    made = {name: part for name, part in parts.items() if part.whole or part.retired}
    earlier = [
        part
        for part in made.values()
        if part != published and part.environment == published.environment
    ]
    for runtime in earlier:
        _hand_over(runtime, published)
    # Most of CmdStan's folders are links into the toolchain.
    if toolchain := made.get(published.toolchain):
        below = {runtime.toolchain for runtime in earlier} | {published.toolchain}
        for part in made.values():
            if part != toolchain and part.built_as in below:
                _hand_over(part, toolchain)
    # All that it has is current again, and is for its successor.
    (published.path / HANDED_OVER).unlink(missing_ok=True)


def _hand_over(old: Installed, new: Installed) -> None:
    """Each file is offered once, so that one deleted from `new` does not come back."""
    ledger = old.path / HANDED_OVER
    offered = json.loads(ledger.read_text()) if ledger.exists() else {}
    theirs = {name: _version(old.path / name) for name in old.survey()[1]}
    if not (pending := [name for name in theirs if offered.get(name) != theirs[name]]):
        return
    locked = _locked_packages(list(theirs), new)
    left = [
        name
        for name in pending
        if _package(name) in locked or not _fits(name, old, new) or not _place(name, old, new)
    ]
    files.write_text(ledger, json.dumps(theirs))
    if left:
        listed = "".join(f"\n  {path}" for path in old.summarise(left))
        output.note(f"These files of yours do not fit the new build, and stay in the old:{listed}")


def _version(path: Path) -> str:
    status = path.lstat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _package(name: str) -> str | None:
    found = _PACKAGE.match(name)
    return found and found[0].lower()


def _locked_packages(theirs: list[str], new: Installed) -> set[str]:
    """Packages that the new build has too. A mix of two versions' files would work as neither."""
    described = {_package(name) for name in new.shipped if ".dist-info/" in name}
    clashing = {_package(name) for name in theirs if name in new.shipped}
    return {package for package in described | clashing if package}


def _fits(name: str, old: Installed, new: Installed) -> bool:
    if name.startswith("etc/OpenCL/"):  # a second driver could become 0:0
        return False
    if package := _PACKAGE.match(name):
        return (new.path / package[1]).is_dir()
    if name not in new.shipped or name.startswith((f"{CMDSTAN}/examples/", _MAKE_LOCAL)):
        return True
    # An edit holds only for the file that it was made to.
    same_cmdstan = old.is_runtime and old.toolchain == new.toolchain
    same_size = name in old.shipped and old.shipped[name][0] == new.shipped[name][0]
    return name.startswith(f"{CMDSTAN}/") and same_cmdstan and same_size


def _place(name: str, old: Installed, new: Installed) -> bool:
    """Of two versions that are both the user's, the newer takes the name."""
    source, target = old.path / name, new.path / name
    if target.parent.resolve() != new.path.resolve() / Path(name).parent:
        return False
    try:
        if source.is_dir() and not source.is_symlink():
            target.mkdir(parents=True, exist_ok=True)
            return True
        if (target.exists() or target.is_symlink()) and not new.is_ours(name, target.lstat()):
            if _alike(source, target):
                return True
            if source.lstat().st_mtime_ns <= target.lstat().st_mtime_ns:
                return False
            if target.lstat().st_nlink == 1:
                target.rename(f"{target}.~{uuid.uuid4().hex[:6]}~")
        with files.replacing(target) as partial:
            if _names_its_build(name, source):
                partial.write_bytes(_renamed(source.read_bytes(), old, new))
                shutil.copystat(source, partial)
            else:
                files.link_or_copy(source, partial)
    except (FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return False  # a file on one side and a folder on the other, or it has just been deleted
    return True


def _alike(first: Path, second: Path) -> bool:
    if first.lstat().st_ino == second.lstat().st_ino:
        return True
    return first.is_file() and second.is_file() and filecmp.cmp(first, second)


def _names_its_build(name: str, source: Path) -> bool:
    """Stock CmdStan's make/local does, and so do the scripts that pip writes."""
    if source.is_symlink() or not source.is_file():
        return False
    if name.rpartition("/")[0] != "bin":
        return name == _MAKE_LOCAL
    with source.open("rb") as file:
        return file.read(2) == b"#!"


def _renamed(text: bytes, old: Installed, new: Installed) -> bytes:
    text = text.replace(old.built_as.encode(), new.built_as.encode())
    return text.replace(old.toolchain.encode(), new.toolchain.encode())
