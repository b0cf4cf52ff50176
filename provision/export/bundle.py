"""One archive that installs and verifies itself, with no network, root, engine or stanforge."""

import tarfile
from pathlib import Path
from typing import Literal

from provision import output
from provision.export import stanforge_copy
from provision.export.archives import anonymous, is_anonymous
from provision.recipe.render import Recipe
from provision.scratch import scratch_folder

_TOP = "stanforge-bundle"


def write_folder(recipe: Recipe, folder: Path) -> None:
    recipe.write(folder / "recipe", (recipe.toolchain, recipe.runtime))
    stanforge_copy.write(recipe, folder / "tool", recipe.name)
    (folder / "install.sh").write_bytes(recipe.render("export/bundle/install.sh.j2"))
    (folder / "install.sh").chmod(0o755)


def write(recipe: Recipe, path: Path, compressed: bool) -> None:
    with scratch_folder() as folder:
        write_folder(recipe, folder)
        mode: Literal["w:gz", "w"] = "w:gz" if compressed else "w"
        with (
            output.step("Writing the archive"),
            path.open("wb") as file,
            tarfile.open("", mode, file) as archive,
        ):
            archive.add(folder, _TOP, filter=anonymous)


def wrote(archive: tarfile.TarFile) -> bool:
    ours = all(is_anonymous(entry) and entry.name.split("/")[0] == _TOP for entry in archive)
    return ours and f"{_TOP}/tool/carried.json" in archive.getnames()
