"""One archive that installs and verifies itself, with no network, root, engine or stanforge."""

import tarfile
from pathlib import Path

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
        with output.step("Writing the archive"), path.open("wb") as file:
            archive = (
                tarfile.open("", "w:gz", file, compresslevel=1)  # packages are compressed already
                if compressed
                else tarfile.open("", "w", file)
            )
            with archive:
                archive.add(folder, "stanforge-bundle", filter=anonymous)
