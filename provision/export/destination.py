"""Where an export goes. It is written aside first, and replaces only what an export wrote."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from provision import files
from provision.errors import RequestError
from provision.export import manifest, staging
from provision.export.manifest import Entry
from provision.export.recognising import is_export

_MOST_NAMED = 5


@dataclass(frozen=True)
class Destination:
    path: Path
    is_folder: bool
    force: bool
    format: str = "export"
    _recognised: set[tuple[int, int]] = field(default_factory=set, init=False)
    """An archive takes long to read, so its inode and time of change are remembered."""

    def check(self, names: Iterable[str] = ()) -> None:
        """Refuses early. `names` are files that a folder is known to get."""
        path = self.path
        if os.path.lexists(path) and path.is_dir() != self.is_folder:
            kind = "folder" if self.is_folder else "file"
            raise RequestError(f"{path} is not a {kind}.", f"Give --out the path of a {kind}.")
        staging.sweep(self._nearest)
        taken = any(path.iterdir()) if path.is_dir() else os.path.lexists(path)
        if taken and not self.force:
            raise RequestError(
                f"{path} already exists.",
                "Give another --out, or add --force, which replaces only what an export wrote.",
            )
        if not (self._nearest.is_dir() and os.access(self._nearest, os.W_OK)):
            raise RequestError(f"{self._nearest} cannot be written in.", "Give another --out.")
        if taken and not self.is_folder and not self._is_export(path):
            raise _in_the_way([path])
        if present := [name for name in names if os.path.lexists(path / name)]:
            self._require_room(present, {entry.name for entry in self._earlier(present)})

    @contextmanager
    def staged(self, inputs: Collection[str] = ()) -> Iterator[Path]:
        """Yields where to write. `inputs` are the paths of the files that the export reads."""
        self.check()
        read = {Path(name).expanduser().resolve() for name in inputs}
        if self.path.resolve() in read:
            raise _is_input(self.path)
        with staging.folder_in(self._nearest) as scratch:
            made = scratch / "made"
            if self.is_folder:
                made.mkdir()
            yield made
            if self.path.is_dir() and self.is_folder:
                self._merge(made, read)
                return
            self.check()
            if self.is_folder:
                _list(made / self._manifest.name, _entries(made), made)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            made.replace(self.path)

    @property
    def _nearest(self) -> Path:
        path = self.path.absolute()
        return next(each for each in (*[path] * self.is_folder, *path.parents) if each.exists())

    @property
    def _manifest(self) -> Path:
        """One for each format, so that two can share a folder."""
        return self.path / f".stanforge-{self.format}.sha256"

    def _is_export(self, path: Path) -> bool:
        status = path.lstat()
        state = status.st_ino, status.st_ctime_ns
        if state not in self._recognised and is_export(path):
            self._recognised.add(state)
        return state in self._recognised

    def _is_plain_file(self, name: str) -> bool:
        """Inside the folder, and reached through no link."""
        path = self.path / name
        direct = path.resolve() == self.path.resolve() / name.lstrip("/")
        return direct and path.is_file() and os.access(path, os.R_OK)

    def _earlier(self, among: Collection[str] | None = None) -> set[Entry]:
        """The files of an earlier export that are still as it wrote them."""
        listed = manifest.read(self._manifest)
        names = {entry.name for entry in listed}
        wanted = names if among is None else names.intersection(among)
        return listed & {Entry.of(self.path, name) for name in wanted if self._is_plain_file(name)}

    def _require_room(self, names: Iterable[str], ours: Collection[str]) -> None:
        obstacles, listed = set(), {entry.name for entry in manifest.read(self._manifest)}
        for name in names:
            path = self.path / name
            for folder in (self.path / each for each in Path(name).parents[:-1]):
                if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
                    obstacles.add(folder)
                elif folder.exists() and not os.access(folder, os.W_OK):
                    raise RequestError(f"{folder} cannot be written in.", "Give another --out.")
            foreign = os.path.lexists(path) and name not in ours
            if foreign and (name in listed or not self._is_export(path)):
                obstacles.add(path)
        if obstacles:
            raise _in_the_way(sorted(obstacles))

    def _merge(self, made: Path, inputs: Collection[Path]) -> None:
        """Decides about every file before it touches any."""
        earlier, new = self._earlier(), _entries(made)
        ours, wanted = {each.name for each in earlier}, {each.name for each in new}
        # A file that is not ours to replace may already have the right content.
        theirs = {n for n in wanted if n not in ours or (self.path / n).resolve() in inputs}
        same = new & {Entry.of(self.path, name) for name in theirs if self._is_plain_file(name)}
        changing = {entry.name for entry in new - same}
        for name in sorted(changing):
            if (self.path / name).resolve() in inputs:
                raise _is_input(self.path / name)
        self._require_room([*changing, self._manifest.name], ours)
        # A leftover could be installed or compiled. At the top, it is an image that took long.
        folders = tuple(f"{each.name}/" for each in made.iterdir() if each.is_dir())
        stale = {name for name in ours - wanted if name.startswith(folders)}
        stale = {name for name in stale if (self.path / name).resolve() not in inputs}
        written = new - same
        _list(self._manifest, earlier | written, made)  # so that a killed export can run again
        with files.uninterrupted():
            for name in stale:
                _remove(self.path, name)
            for name in sorted(changing):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (made / name).replace(self.path / name)
            kept = {entry for entry in earlier if entry.name not in stale | changing}
            _list(self._manifest, kept | written, self.path)


def _entries(folder: Path) -> set[Entry]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {Entry.of(folder, path.relative_to(folder).as_posix()) for path in paths}


def _list(path: Path, entries: Collection[Entry], folder: Path) -> None:
    """Files that carry their own seal need no manifest."""
    if not all(is_export(folder / entry.name) for entry in entries):
        manifest.write(path, entries)


def _remove(folder: Path, name: str) -> None:
    (folder / name).unlink()
    with suppress(OSError):  # at the first folder that holds something else
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


def _in_the_way(paths: list[Path]) -> RequestError:
    rest = len(paths) - _MOST_NAMED
    named = ", ".join(map(str, paths[:_MOST_NAMED])) + (f" and {rest} more" if rest > 0 else "")
    return RequestError(
        f"In the way: {named}. --force replaces only a file that an export wrote and that has "
        "not changed since. Nothing was written.",
        "Move or delete what is in the way, or give another --out.",
    )


def _is_input(path: Path) -> RequestError:
    return RequestError(
        f"The export would overwrite {path}, which it reads. Nothing was written.",
        "Give another --out.",
    )
