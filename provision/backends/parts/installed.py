"""A toolchain or a runtime on disk, and which of the files in it are the user's."""

import json
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from provision import files
from provision.backends.parts import migrations

MARK = ".stanforge"  # says that a folder of parts is ours, and is its lock
COMPLETE = "share/stanforge/complete"
RETIRED = "share/stanforge/retired"
MANIFEST = "share/stanforge/manifest"
HANDED_OVER = "share/stanforge/handed-over.json"
ABOUT = "share/stanforge/recipe/environment.json"
LOCK = "share/stanforge/recipe/lock.toml"
IN_TRANSIT = "share/stanforge/in-transit.json"
CMDSTAN = "bin/cmdstan"
MAKE_LOCAL = f"{CMDSTAN}/make/local"
PART_NAME = re.compile(r"(toolchain|runtime)-[0-9a-f]{12}(\.partial|\.building|\.retired-\w+)?")

_BOOKKEEPING = (COMPLETE, RETIRED, MANIFEST, HANDED_OVER, ABOUT, IN_TRANSIT)
# What Python, fontconfig and stock CmdStan write by themselves, and can write again, and what
# a kill leaves of files.replacing.
_DERIVED = re.compile(
    r"(.*/)?__pycache__(/[^/]*\.pyc)?|var/cache/fontconfig/.*"
    r"|(.*/)?\.[^/]*\.[0-9a-f]{8}\.partial"
    r"|bin/cmdstan/(bin|src|stan)/.*\.([oda]|[gp]ch(/.*)?)"
    r"|bin/cmdstan/bin/(stanc|stansummary|diagnose|print)"
)

Stamp = tuple[int, int]
"""A file's size, and the second in which it was last written."""
_EDITED = (-1, -1)  # fits no file


def stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns // 10**9


@dataclass(frozen=True)
class Installed:
    """A part is whole, or retired (`clean` has taken most of it), or else half-made."""

    path: Path

    @property
    def whole(self) -> bool:
        """install.sh lists a part's files after its script has marked it complete."""
        return (self.path / COMPLETE).exists() and not Path(f"{self.path}.building").exists()

    @property
    def retired(self) -> bool:
        return (self.path / RETIRED).exists()

    @property
    def is_runtime(self) -> bool:
        return self.path.name.startswith("runtime-")

    @property
    def built_as(self) -> str:
        """Its folder's name, unless install.sh has moved it aside to build it again."""
        return self.path.name.partition(".")[0]

    @cached_property
    def _about(self) -> dict[str, str]:
        try:
            return dict(json.loads((self.path / ABOUT).read_text()))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return {}

    @property
    def environment(self) -> str:
        """The name that a runtime is published under."""
        return self._about.get("name", "")

    @property
    def toolchain(self) -> str:
        return self._about.get("toolchain", "")

    @cached_property
    def shipped(self) -> dict[str, Stamp]:
        """What the install left, from the list that install.sh makes."""
        if not (self.path / MANIFEST).exists():
            mark = self.path / (COMPLETE if self.whole else RETIRED)
            found = migrations.installed_files(self.path, _leaves(str(self.path)), mark)
            shipped = {name: stamp(status) if status else _EDITED for name, status in found}
            if not os.access((self.path / MANIFEST).parent, os.W_OK):
                return shipped
            self.write_manifest(shipped)
        entries = os.fsdecode((self.path / MANIFEST).read_bytes()).split("\0")[:-1]
        rows = (entry.split(" ", 2) for entry in entries)
        return {name: (int(size), int(second)) for size, second, name in rows}

    def write_manifest(self, shipped: Mapping[str, Stamp]) -> None:
        text = "".join(f"{size} {second} {name}\0" for name, (size, second) in shipped.items())
        with files.replacing(self.path / MANIFEST) as partial:
            partial.write_bytes(os.fsencode(text))

    def in_transit(self) -> set[tuple[str, int]]:
        """The names and times of the files of a package that a kill has left half replaced."""
        path = self.path / IN_TRANSIT
        return set(map(tuple, json.loads(path.read_text()))) if path.exists() else set()

    def forwarding_target(self, name: str) -> str:
        """Where a retired runtime's bin/python leads: to that of the published one."""
        return f"../../{self.environment}/{name}"

    def survey(self) -> tuple[list[str], list[str]]:
        """Our files, and those that the user has added or changed. An empty folder counts."""
        ours: list[str] = []
        theirs: list[str] = []
        pieces = self.in_transit()
        emptied = folders_above(name for name, _ in pieces)
        for name, status in _leaves(str(self.path)):
            if name not in _BOOKKEEPING:
                is_piece = (name, status.st_mtime_ns) in pieces or name in emptied
                (ours if is_piece or self.is_ours(name, status) else theirs).append(name)
        return ours, theirs

    def is_ours(self, name: str, status: os.stat_result) -> bool:
        if self.shipped.get(name) == stamp(status) or _DERIVED.fullmatch(name):
            return True
        if stat.S_ISLNK(status.st_mode):
            return str((self.path / name).readlink()) == self.forwarding_target(name)
        return stat.S_ISDIR(status.st_mode) and name in self._shipped_folders

    def summarise(self, theirs: list[str]) -> list[Path]:
        """A folder that is all the user's stands for what is in it."""
        tops = set()
        for name in theirs:
            above = [str(folder) for folder in reversed(Path(name).parents[:-1])]
            tops.add(next((each for each in above if each not in self._shipped_folders), name))
        return [self.path / top for top in sorted(tops)]

    @cached_property
    def _shipped_folders(self) -> set[str]:
        return {*self.shipped, *folders_above(self.shipped)}


def folders_above(names: Iterable[str]) -> set[str]:
    direct = {name.rpartition("/")[0] for name in names} - {""}
    return direct | {str(up) for each in direct for up in Path(each).parents[:-1]}


def parts_in(root: Path) -> list[Installed]:
    """A link with a part's name leads to a part of another folder, and is left alone."""
    found = sorted(root.iterdir()) if root.is_dir() else []
    return [Installed(p) for p in found if PART_NAME.fullmatch(p.name) and not p.is_symlink()]


def environments_in(roots: Iterable[Path]) -> dict[str, str]:
    """The name that each runtime is published under, by the name that it was built as."""
    return {part.built_as: part.environment for root in roots for part in parts_in(root)}


def links_in(root: Path) -> dict[Path, Installed]:
    """Each published name, with its runtime."""
    targets = {link: str(link.readlink()) for link in root.iterdir() if link.is_symlink()}
    return {link: Installed(root / to) for link, to in targets.items() if PART_NAME.fullmatch(to)}


def _leaves(folder: str, above: str = "") -> Iterator[tuple[str, os.stat_result]]:
    entries = list(os.scandir(folder))
    if not entries and above:
        yield above.removesuffix("/"), os.lstat(folder)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _leaves(entry.path, f"{above}{entry.name}/")
        else:
            yield above + entry.name, entry.stat(follow_symlinks=False)
