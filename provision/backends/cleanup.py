"""What `clean` asks of a back end, and what the back end reports."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from provision import files


@dataclass(frozen=True)
class CleanRequest:
    """What `clean` is to remove besides superseded builds."""

    environments: Collection[str] = ()
    everything: bool = False
    users_files: bool = False

    def covers(self, environment: str) -> bool:
        return self.everything or environment in self.environments


@dataclass
class CleanReport:
    removed: list[str] = field(default_factory=list)
    retired: list[Path] = field(default_factory=list)
    in_use: list[Path] = field(default_factory=list)
    users_files: list[Path] = field(default_factory=list)
    """What was kept only because it is the user's."""
    stranded: dict[str, str] = field(default_factory=dict)
    """The environments whose projects are gone, each with the project's folder."""

    def spare_or_remove(self, path: Path, request: CleanRequest) -> None:
        if request.users_files:
            files.remove(path)
            self.removed.append(str(path))
        else:
            self.users_files.append(path)
