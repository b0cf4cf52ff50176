"""The one seam between the back ends and everything that uses an environment."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import testinfra.host
from testinfra.backend.base import BaseBackend

TIMED_OUT = 124  # as timeout(1) reports it

_TESTINFRA_SECONDS = 60


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str


class Environment(ABC):
    """A built environment, open for commands in one folder of the host."""

    def __init__(self, root: str, folder: Path) -> None:
        self.root = root
        """The runtime's path, as commands see it."""
        self.folder = folder
        """The working folder, which has the same path inside and outside."""

    @abstractmethod
    def run(
        self, argv: Sequence[str], seconds: float, variables: Mapping[str, str] | None = None
    ) -> Result:
        """Runs a command as the calling user. Past the time limit, its status is TIMED_OUT."""

    def host(self) -> Any:
        """This environment as a testinfra host."""
        backend = _Backend(self)
        host = testinfra.host.Host(backend)
        backend.set_host(host)
        return host


class _Backend(BaseBackend):  # type: ignore[misc]
    """testinfra's own back ends have no time limit, and its Docker one needs the docker CLI."""

    NAME = "stanforge"

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment.root)
        self._environment = environment

    def get_encoding(self) -> str:
        return "utf-8"

    def run(self, command: str, *args: str, **_: object) -> Any:
        line = self.get_command(command, *args)
        result = self._environment.run(["/bin/sh", "-c", line], _TESTINFRA_SECONDS)
        return self.result(result.status, line.encode(), result.stdout, result.stderr)
