"""A definition file with all that it installs, and the image if Apptainer is here."""

import os
import shutil
import tarfile
from pathlib import Path

from provision import output
from provision.backends.docker import file_system
from provision.build_log import open_log
from provision.errors import StanforgeError
from provision.export import bundle
from provision.export.archives import is_the_hosts
from provision.processes import run_logged
from provision.recipe.render import Recipe
from provision.scratch import scratch_folder


def _owned_by_caller(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """A build in a user namespace can copy only the caller's files."""
    entry.uid, entry.gid, entry.uname, entry.gname = os.getuid(), os.getgid(), "", ""
    return entry


def _unpack_dockers_base(folder: Path) -> bool:
    """With an engine, the image has the base that builds have, even where no registry answers."""
    try:
        base = file_system.of_base()
    except StanforgeError:
        return False
    with base as files:
        wanted = (_owned_by_caller(entry) for entry in files if not is_the_hosts(entry))
        files.extraction_filter = getattr(tarfile, "fully_trusted_filter", None)
        files.extractall(folder, wanted)
    return True


def top_files() -> list[str]:
    """Known beforehand, so that a file in the way is found before the long build."""
    return ["stanforge.def", *(["stanforge.sif"] if shutil.which("apptainer") else [])]


def write(recipe: Recipe, folder: Path) -> None:
    bundle.write_folder(recipe, folder / "bundle")
    (folder / "stanforge.def").write_bytes(recipe.render("export/stanforge.def.j2"))
    if not (apptainer := shutil.which("apptainer")):
        output.note(
            "Apptainer is not installed, so there is no image. Where it is, run in that folder: "
            "apptainer build stanforge.sif stanforge.def"
        )
        return
    # The image records the paths that it was built from, so they are relative.
    with scratch_folder() as scratch, open_log("apptainer") as log:
        for name in ("bundle", "stanforge.def"):
            (scratch / name).symlink_to(folder.absolute() / name)
        local = ["--build-arg", "BOOTSTRAP=localimage", "--build-arg", "BASE=base"]
        options = local if _unpack_dockers_base(scratch / "base") else []
        log.step("Starting Apptainer")
        argv = [apptainer, "build", *options, str(folder.absolute() / "stanforge.sif")]
        variables = {"APPTAINER_TMPDIR": str(scratch)} | dict(os.environ)
        run_logged([*argv, "stanforge.def"], log, cwd=scratch, env=variables)
