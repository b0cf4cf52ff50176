"""The parts of a Docker environment that outlast its containers and its images.

The host keeps them in a folder laid out like a prefix, whose runtimes hold only CmdStan's folder.
"""

import json
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import docker
from docker.models.images import Image
from docker.types import Mount

from provision import files, places
from provision.backends.cleanup import CleanReport, CleanRequest
from provision.backends.docker.base_image import repository
from provision.backends.parts import retiring, user_packages
from provision.backends.parts.installed import (
    ABOUT,
    CMDSTAN,
    COMPLETE,
    MARK,
    RETIRED,
    Installed,
    parts_in,
    stamp,
)
from provision.backends.parts.publishing import publishing as publishing_part

INSIDE = Path("/opt/stanforge")
_RUNTIME_LABEL = "org.stanforge.runtime"
# A program names the build that it was linked in. There, it now finds this image's libraries.
_STAND_INS = {
    "runtime/lib": "env/lib",
    "runtime/bin/python": "env/bin/python",
    "runtime/bin/python3": "env/bin/python3",
    "toolchain/lib": f"env/{CMDSTAN}/toolchain/lib",
}


def mounts(client: docker.DockerClient, image: Image) -> list[Mount]:
    """The folders to share with a container that runs a user's command."""
    root, runtime = places.docker_files(), _runtime(image)
    if not runtime.whole or (root / runtime.environment).resolve() != runtime.path.resolve():
        with publishing(client, image):
            runtime = _runtime(image)
    library = user_packages.folder(root, runtime.environment)
    library.mkdir(parents=True, exist_ok=True)
    shared = {user_packages.folder(INSIDE, runtime.environment): library}
    stand_ins = {}
    for part in parts_in(root):
        if part.environment == runtime.environment:
            if (part.path / CMDSTAN).is_dir():
                shared[INSIDE / part.path.name / CMDSTAN] = part.path / CMDSTAN
            stand_ins[part.path.name] = root / "stand-ins/runtime"
            stand_ins[part.toolchain] = root / "stand-ins/toolchain"
    del stand_ins[runtime.path.name], stand_ins[runtime.toolchain]
    return [
        *(Mount(str(INSIDE / name), str(to), "bind", True) for name, to in stand_ins.items()),
        *(Mount(str(inside), str(path), "bind") for inside, path in shared.items()),
    ]


@contextmanager
def publishing(client: docker.DockerClient, image: Image) -> Iterator[None]:
    """Gives the image's CmdStan a folder on the host, with the files saved in earlier ones."""
    root = places.docker_files()
    with files.locked(root / MARK):
        _make_stand_ins(root / "stand-ins")
        _remember_images(client)
        runtime = _remember(image)
        if not runtime.whole:
            _unpack_cmdstan(client, image, runtime)
        with publishing_part(_runtime(image), runtime.environment):
            yield


def remember_images(client: docker.DockerClient) -> None:
    """Programs need the names of earlier builds after their images are gone."""
    with files.locked(places.docker_files() / MARK):
        _remember_images(client)


def clean(client: docker.DockerClient, request: CleanRequest, report: CleanReport) -> None:
    root = places.docker_files()
    with files.locked(root / MARK):
        running = client.api.containers(filters={"label": "org.stanforge.container"})
        used = {each["Labels"].get(_RUNTIME_LABEL) for each in running}
        in_use = used & {part.path.name for part in parts_in(root)}
        retiring.sweep(root, request, in_use, report)
        user_packages.clean(root, request, report)


def _runtime(image: Image) -> Installed:
    return Installed(places.docker_files() / image.labels[_RUNTIME_LABEL])


def _remember_images(client: docker.DockerClient) -> None:
    for image in client.images.list(name=repository("*"), filters={"label": _RUNTIME_LABEL}):
        _remember(image)


def _remember(image: Image) -> Installed:
    runtime = _runtime(image)
    if not (runtime.whole or runtime.retired):
        about = {key: image.labels[f"org.stanforge.{key}"] for key in ("name", "toolchain")}
        files.write_text(runtime.path / ABOUT, json.dumps(about))
        runtime.write_manifest({})
        (runtime.path / RETIRED).touch()
    return runtime


def _make_stand_ins(folder: Path) -> None:
    (folder / "runtime" / CMDSTAN).mkdir(parents=True, exist_ok=True)
    for name, target in _STAND_INS.items():
        with files.replacing(folder / name) as partial:
            partial.symlink_to(INSIDE / target)


def _unpack_cmdstan(client: docker.DockerClient, image: Image, runtime: Installed) -> None:
    """What is there already is the user's, from when this runtime was last published."""
    container = client.containers.create(str(image.id), ["true"])
    with tempfile.TemporaryFile(dir=runtime.path.parent) as file:
        try:
            file.writelines(container.get_archive(str(INSIDE / runtime.path.name / CMDSTAN))[0])
        finally:
            container.remove(v=True)
        file.seek(0)
        scratch = Path(f"{runtime.path}.partial")  # after a kill, `clean` knows this name
        files.remove(scratch)
        with tarfile.open(fileobj=file) as archive:
            archive.extraction_filter = getattr(tarfile, "tar_filter", None)
            archive.extractall(Path(scratch, "bin"))
            names = [f"bin/{member.name}" for member in archive if not member.isdir()]
            runtime.write_manifest({name: stamp(Path(scratch, name).lstat()) for name in names})
            for name in names:
                target = runtime.path / name
                if not (target.exists() or target.is_symlink()):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    Path(scratch, name).rename(target)
    files.remove(scratch)
    (runtime.path / RETIRED).rename(runtime.path / COMPLETE)
