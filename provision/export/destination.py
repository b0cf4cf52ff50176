"""Where an export goes. It appears whole or not at all, and replaces nothing unasked."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from provision.errors import RequestError


@dataclass(frozen=True)
class Destination:
    path: Path
    is_folder: bool
    force: bool

    def check(self) -> None:
        path = self.path
        if os.path.lexists(path) and path.is_dir() != self.is_folder:
            kind = "folder" if self.is_folder else "file"
            raise RequestError(f"{path} is not a {kind}.", f"Give --out the path of a {kind}.")
        taken = any(path.iterdir()) if path.is_dir() else os.path.lexists(path)
        if taken and not self.force:
            raise RequestError(f"{path} already exists.", "Give another --out, or add --force.")
        if not (self._nearest.is_dir() and os.access(self._nearest, os.W_OK)):
            raise RequestError(f"{self._nearest} cannot be written in.", "Give another --out.")

    @property
    def _nearest(self) -> Path:
        path = self.path.absolute()
        return next(each for each in (*[path] * self.is_folder, *path.parents) if each.exists())

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """Yields where to write. In a folder that exists, only what we write is replaced."""
        self.check()
        with tempfile.TemporaryDirectory(dir=self._nearest, prefix=".stanforge-") as scratch:
            made = Path(scratch, "made")
            if self.is_folder:
                made.mkdir()
            yield made
            if not self.path.is_dir():
                self.check()
                self.path.parent.mkdir(parents=True, exist_ok=True)
                made.replace(self.path)
                return
            for entry in made.iterdir():
                if (old := self.path / entry.name).is_dir() and entry.is_dir():
                    shutil.move(old, scratch)
                entry.replace(self.path / entry.name)
