"""The prefix back end: a plain directory that needs no root and no engine."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from provision import files, places
from provision.backends.environment import TIMED_OUT, Environment, Result
from provision.backends.log import open_log
from provision.backends.processes import process_group, run_logged
from provision.backends.staging import build_folder
from provision.errors import RequestError
from provision.recipe.render import REDIRECTING_VARIABLES, Recipe

_MARK = ".stanforge"  # says that a folder is ours, and is its lock
_COMPLETE = "share/stanforge/complete"
_PART = re.compile(r"(toolchain|runtime)-[0-9a-f]{12}(\.partial)?")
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
    if nearest == folder and any(folder.iterdir()) and not (folder / _MARK).exists():
        raise RequestError(f"{folder} is not empty, and stanforge did not make it.", another)


def build(recipe: Recipe, folder: Path) -> tuple[str, bool]:
    """Returns the published path, and whether there was anything to do."""
    check_folder(folder)
    published = folder / recipe.name
    if published.exists() and not published.is_symlink():
        raise RequestError(f"{published} is in the way.", "Move it, or use another --prefix.")
    with files.locked(folder / _MARK) as lock:
        parts = (recipe.toolchain, recipe.runtime)
        missing = [part for part in parts if not (folder / part.name / _COMPLETE).exists()]
        if not missing and published.resolve() == folder / recipe.runtime.name:
            return str(published), False
        with build_folder(recipe, missing) as source, open_log(recipe.name) as log:
            run_logged(["sh", str(source / "install.sh"), str(folder)], log, pass_fds=[lock])
    return str(published), True


def exists(published: str) -> bool:
    return Path(published, _COMPLETE).exists()


def clean(folder: Path, unpublish: Collection[str], everything: bool) -> list[str]:
    """Removes the named links, then each part that no link leads to. Returns what went."""
    if not (folder / _MARK).exists():
        return []
    with files.locked(folder / _MARK):
        removed, used = [], set()
        for link in folder.iterdir():
            if not (link.is_symlink() and _PART.fullmatch(str(link.readlink()))):
                continue
            if everything or str(link) in unpublish or _PART.fullmatch(link.name):
                link.unlink()
                removed.append(str(link))
            else:
                used |= {link.resolve(), (link / "bin/cmdstan/toolchain").resolve()}
        for part in folder.iterdir():
            if _PART.fullmatch(part.name) and part not in used:
                (part / _COMPLETE).unlink(missing_ok=True)  # first, in case we are interrupted
                shutil.rmtree(part)
                removed.append(str(part))
        return removed


def folders(locations: Collection[str]) -> set[Path]:
    return {places.default_prefix().resolve(), *(Path(path).parent for path in locations)}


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
