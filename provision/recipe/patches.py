"""Our repairs to the files of Stan and PoCL: a folder each in inside/patches/."""

from dataclasses import dataclass
from pathlib import Path

from provision import places, stored
from provision.errors import RequestError, suggest


@dataclass(frozen=True)
class Patch:
    """A folder with change.toml, an edit script, and perhaps headers."""

    folder: Path
    summary: str
    upstream: dict[str, str]
    """The SHA-256 of each file to edit, by its path inside the conda prefix."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def script(self) -> str:
        """The sed or Python script that is run on the upstream files."""
        scripts = [path.name for path in self.folder.iterdir() if path.suffix in (".sed", ".py")]
        if len(scripts) != 1:
            raise RequestError(
                f"{self.folder} has {len(scripts)} edit scripts.", "Give it one .sed or .py file."
            )
        return scripts[0]

    @property
    def headers(self) -> list[str]:
        """What the edited files include. These are installed beside Stan Math."""
        return sorted(path.name for path in self.folder.glob("*.hpp"))


def patch_names() -> list[str]:
    return sorted(path.parent.name for path in places.INSIDE.glob("patches/*/change.toml"))


def load_patch(name: str) -> Patch:
    if name not in patch_names():
        raise RequestError(f"There is no change '{name}'.", suggest(name, patch_names()))
    folder = places.INSIDE / "patches" / name
    return stored.load_toml(Patch, folder / "change.toml", folder=folder)
