"""Running commands in a prefix."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from provision.backends.environment import TIMED_OUT, Environment, Result
from provision.processes import process_group
from provision.recipe.render import REDIRECTING_VARIABLES

# With these, our Python or R would load another installation's files.
_FOREIGN_VARIABLES = ("PYTHONHOME", "R_HOME", "VIRTUAL_ENV")


class PrefixEnvironment(Environment):
    def __init__(self, published: str, folder: Path) -> None:
        super().__init__(os.path.realpath(published), folder)

    def variables(self) -> dict[str, str]:
        kept = {key: os.environ[key] for key in os.environ if key not in REDIRECTING_VARIABLES}
        return kept | {
            "PATH": f"{self.root}/bin:{os.environ.get('PATH', os.defpath)}",
            "CMDSTAN": f"{self.root}/bin/cmdstan",
        }

    def run(
        self, argv: Sequence[str], seconds: float, variables: Mapping[str, str] | None = None
    ) -> Result:
        # Through env(1), a missing program is status 127, as it is in a container.
        with process_group(
            ["env", "--", *argv],
            stderr=subprocess.PIPE,
            cwd=self.folder,
            env={**self.variables(), **(variables or {})},
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                return Result(TIMED_OUT, "", "")
            return Result(process.returncode, stdout, stderr)

    def become(self, argv: list[str]) -> NoReturn:
        variables = self.variables()
        kept = {name: value for name, value in variables.items() if name not in _FOREIGN_VARIABLES}
        os.execve(argv[0], argv, kept)
