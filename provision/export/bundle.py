"""One archive that installs and verifies itself, with no network, root, engine or stanforge."""

import tarfile
from pathlib import Path
from typing import Literal

from provision import output
from provision.backends.staging import scratch_folder
from provision.export import tool
from provision.export.archives import anonymous
from provision.recipe.render import Recipe


def write_folder(recipe: Recipe, folder: Path) -> None:
    recipe.write(folder / "recipe", (recipe.toolchain, recipe.runtime))
    tool.write(recipe, folder / "tool", recipe.name)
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
            archive.add(folder, "stanforge-bundle", filter=anonymous)
