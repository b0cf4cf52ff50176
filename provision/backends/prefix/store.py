"""The prefix back end: a plain directory that needs no root and no engine."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from provision import files
from provision.backends import libraries
from provision.backends.environment import TIMED_OUT, Environment, Result
from provision.backends.log import open_log
from provision.backends.prefix import handover, retiring, sessions
from provision.backends.prefix.installed import COMPLETE, MARK, Installed, parts_in
from provision.backends.processes import process_group, run_logged
from provision.backends.staging import build_folder
from provision.errors import RequestError
from provision.recipe.render import REDIRECTING_VARIABLES, Recipe

_LONGEST_PATH = 160  # conda packages leave 255 bytes for the path of the whole part


def check_folder(folder: Path) -> None:
    """Refuses, before any work is done, a folder that cannot hold an environment."""
    another = "Choose another with `stanforge build --prefix DIR`."
    if found := re.search(r"[^\w/.+@-]", str(folder)):
        character = "a space" if found[0] == " " else repr(found[0])
        raise RequestError(
            f"The path {folder} has {character} in it, which CmdStan's makefiles cannot handle.",
            another,
        )
    if len(bytes(folder)) > _LONGEST_PATH:
        raise RequestError(f"The path {folder} is over {_LONGEST_PATH} bytes long.", another)
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise RequestError(f"{nearest} is not a folder that you can write to.", another)
    if nearest == folder and any(folder.iterdir()) and not (folder / MARK).exists():
        raise RequestError(f"{folder} is not empty, and stanforge did not make it.", another)


def build(recipe: Recipe, folder: Path) -> tuple[str, bool]:
    """Returns the published path, and whether there was anything to do."""
    check_folder(folder)
    published = folder / recipe.name
    if published.exists() and not published.is_symlink():
        raise RequestError(f"{published} is in the way.", "Move it, or use another --prefix.")
    with files.locked(folder / MARK) as lock:
        parts = (recipe.toolchain, recipe.runtime)
        missing = [part for part in parts if not (folder / part.name / COMPLETE).exists()]
        if not missing and published.resolve() == folder / recipe.runtime.name:
            return str(published), False
        with build_folder(recipe, missing) as source, open_log(recipe.name) as log:
            run_logged(["sh", str(source / "install.sh"), str(folder)], log, pass_fds=[lock])
        handover.receive(Installed(folder / recipe.runtime.name))
    return str(published), True


def exists(published: str) -> bool:
    return Path(published, COMPLETE).exists()


def is_writable(folder: Path) -> bool:
    return os.access(folder / MARK, os.W_OK)


def clean(folder: Path, request: retiring.Request, report: retiring.Report) -> None:
    if (folder / MARK).exists():
        with files.locked(folder / MARK):
            retiring.sweep(folder, request, sessions.in_use(parts_in(folder)), report)
            libraries.clean(folder, request, report)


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
