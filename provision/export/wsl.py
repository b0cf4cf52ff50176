"""A root file system for `wsl --install --from-file`, made from the Docker image."""

import tarfile
from pathlib import Path

from provision import output
from provision.backends.docker import file_system
from provision.errors import RequestError
from provision.export import stanforge_copy
from provision.export.archives import add_text, anonymous, is_anonymous, is_the_hosts
from provision.recipe.render import Recipe
from provision.scratch import scratch_folder

_SETTINGS = {
    "etc/wsl.conf": "wsl.conf",
    "etc/wsl-distribution.conf": "wsl-distribution.conf.j2",
    "etc/profile.d/stanforge.sh": "profile.sh",
}
_COMMAND = "usr/local/bin/stanforge"


def write(recipe: Recipe, path: Path) -> None:
    if recipe.target.driver.from_host:
        raise RequestError(
            f"{recipe.target.name} needs a Linux driver, which WSL2 does not have.",
            "Add `--target wsl-cuda`.",
        )
    built = file_system.of_recipe(recipe)
    with (
        output.step("Writing the file system"),
        scratch_folder() as folder,
        built as files,
        path.open("wb") as file,
        tarfile.open("", "w:gz", file, compresslevel=1) as archive,
    ):
        for entry in files:
            content = files.extractfile(entry) if entry.isfile() else None
            if entry.name == "etc/passwd" and content:
                text = content.read().replace(b"/home/stan:/bin/sh", b"/home/stan:/bin/bash")
                add_text(archive, entry.name, text)
            elif not is_the_hosts(entry):
                archive.addfile(entry, content)
        for name, template in _SETTINGS.items():
            add_text(archive, name, recipe.render(f"export/wsl/{template}"))
        stanforge_copy.write(recipe, folder, "env")
        archive.add(folder, "opt/stanforge/tool", filter=anonymous)
        link = tarfile.TarInfo(_COMMAND)
        link.type, link.linkname = tarfile.SYMTYPE, "/opt/stanforge/tool/stanforge"
        archive.addfile(link)


def wrote(archive: tarfile.TarFile) -> bool:
    """A backup from `wsl --export` has the same files and the user's too, in another order."""
    last = archive.getmembers()[-2:]
    ends_with_link = len(last) == 2 and last[1].name == _COMMAND and last[1].issym()
    after_tool = ends_with_link and last[0].name.startswith("opt/stanforge/tool/")
    return after_tool and all(map(is_anonymous, last))
