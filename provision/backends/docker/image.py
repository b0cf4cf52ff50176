"""Building and removing images."""

import re
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
from docker.errors import APIError
from docker.models.images import Image

from provision import files, places
from provision.backends.docker.base_image import find, repository
from provision.build_log import BuildLog, open_log
from provision.recipe.locks import digest
from provision.recipe.render import Part, Recipe
from provision.scratch import scratch_folder

_SCRATCH_LABEL = "org.stanforge.scratch"
_TOOLCHAIN_LABEL = "org.stanforge.toolchain"


def _lock() -> Path:
    return places.state() / "images.lock"


def _tag(name: str, recipe: Recipe, part: Part, below: str) -> str:
    """The part's hash, then one of its Dockerfile and of the image that it is built on."""
    around = digest(below + recipe.render(f"docker/{part.kind}.j2").decode())
    return f"{repository(name)}:{part.name.partition('-')[2]}-{around[:6]}"


@contextmanager
def building(client: docker.DockerClient, recipe: Recipe, base: Image) -> Iterator[Image]:
    """Yields the image, which is not yet `latest`. Within the block, `clean` cannot remove it."""
    base_id = str(base.id)
    toolchain = _tag("toolchain", recipe, recipe.toolchain, base_id)
    runtime = _tag(recipe.name, recipe, recipe.runtime, toolchain.rpartition(":")[2])
    arguments = {"BASE": base_id, "BASE_ID": base_id, "TOOLCHAIN": toolchain}
    with files.locked(_lock()):
        parts = {toolchain: recipe.toolchain, runtime: recipe.runtime}
        missing = {tag: part for tag, part in parts.items() if not find(client, tag)}
        if missing:
            with scratch_folder() as folder:
                recipe.write(folder, missing.values())
                with open_log(recipe.name) as log:
                    for tag, part in missing.items():
                        _build_part(client, recipe, part, folder, tag, arguments, log)
        yield client.images.get(runtime)


def _build_part(
    client: docker.DockerClient,
    recipe: Recipe,
    part: Part,
    folder: Path,
    tag: str,
    arguments: dict[str, str],
    log: BuildLog,
) -> None:
    """Builds that part's half of the Dockerfile: the classic builder would run every stage."""
    build_id = f"{repository(part.kind)}/{uuid.uuid4().hex}"
    source = "BASE" if part is recipe.toolchain else "TOOLCHAIN"
    half = f"ARG {source}\n".encode() + recipe.render(f"docker/{part.kind}.j2", build_id)
    (folder / "Dockerfile").write_bytes(half)
    (folder / ".dockerignore").write_text(f"*\n!{part.kind}\n")
    log.step(f"Sending the {part.kind}'s packages to Docker")
    try:
        for event in client.api.build(
            path=str(folder),
            tag=tag,
            buildargs=arguments,
            network_mode="none",
            use_config_proxy=False,  # a proxy's password would stay in the image's history
            nocache=True,
            forcerm=True,
            decode=True,
        ):
            log.write(event.get("stream", ""))
            if "error" in event:
                log.end_line()
                # The engine quotes the whole instruction, which would hide its exit status.
                log.write(re.sub(r"^The command '.*'", "The step", event["error"]))
                raise log.failure()
    finally:
        _remove_scratch(client, build_id)


def _remove_scratch(client: docker.DockerClient, build_id_start: str) -> list[str]:
    """Removes the stages that held package archives. One still in use waits for `clean`."""
    removed = []
    for image in client.images.list(filters={"dangling": True, "label": _SCRATCH_LABEL}):
        if image.labels[_SCRATCH_LABEL].startswith(build_id_start):
            with suppress(APIError):
                image.remove()
                removed.append(f"build stage {image.short_id}")
    return removed


def clean(client: docker.DockerClient, unpublish: Collection[str], everything: bool) -> list[str]:
    """Removes the named tags, then each image that no `latest` needs. Returns what went."""
    with files.locked(_lock()):
        removed = _remove_scratch(client, repository(""))
        # Labels pass to images built on ours, and anyone can use a tag: ours have both.
        ours = {
            tag: image
            for image in client.images.list(name=repository("*"))
            for tag in image.tags
            if tag.startswith(repository(""))
            and {_TOOLCHAIN_LABEL, "org.stanforge.base"} & set(image.labels)
        }
        used: set[str] = set()
        for tag, image in ours.items():
            if tag.endswith(":latest") and tag not in unpublish and not everything:
                used |= {ancestor["Id"] for ancestor in image.history()}
        for tag in sorted(ours, key=lambda tag: ours[tag].attrs["Created"], reverse=True):
            if ours[tag].id not in used or tag in unpublish:
                with suppress(APIError):  # a container still uses it
                    client.images.remove(tag)
                    removed.append(tag)
        return removed
