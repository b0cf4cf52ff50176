"""Our changes to Stan and PoCL: a folder each in inside/patches/."""

from dataclasses import dataclass
from pathlib import Path

from provision import places, stored
from provision.errors import RequestError, suggest


@dataclass(frozen=True)
class Change:
    folder: Path
    summary: str
    upstream: dict[str, str]
    """The SHA-256 of each file to edit, by its path inside the conda prefix."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def files(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir() if path.is_file())

    @property
    def editor(self) -> str:
        """The sed or Python script that is run on the upstream files."""
        return next(name for name in self.files if name.endswith((".sed", ".py")))

    @property
    def sources(self) -> list[str]:
        """The C++ and OpenCL that are installed beside Stan Math."""
        return [name for name in self.files if name.endswith((".hpp", ".cpp", ".cl"))]


def change_names() -> list[str]:
    return sorted(path.parent.name for path in places.INSIDE.glob("patches/*/change.toml"))


def load_change(name: str) -> Change:
    if name not in change_names():
        raise RequestError(f"There is no change '{name}'.", suggest(name, change_names()))
    folder = places.INSIDE / "patches" / name
    return stored.load_toml(Change, folder / "change.toml", folder=folder)
