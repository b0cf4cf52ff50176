"""Choosing a back end, and building with it."""

import time
from dataclasses import replace
from pathlib import Path

import docker
from docker.models.images import Image
from docker.utils import parse_repository_tag

from provision import files, output, places
from provision.backends import libraries
from provision.backends.docker import base_image, engine, image, lasting
from provision.backends.prefix import store as prefix
from provision.backends.prefix.installed import MARK
from provision.environments import records
from provision.environments.records import Record
from provision.errors import RequestError, StanforgeError, UnavailableError, suggest
from provision.host import Host
from provision.recipe.channel import spec_name
from provision.recipe.locks import digest
from provision.recipe.render import Recipe

BACKENDS = ("docker", "prefix")


def requested_backend(
    backend: str | None, folder: str | None, base: str | None, tag: str | None = None
) -> str | None:
    """--prefix, --base and --tag each belong to one back end, and so choose it."""
    if backend is not None and backend not in BACKENDS:
        raise RequestError(f"There is no back end '{backend}'.", suggest(backend, BACKENDS))
    if folder == "":
        raise RequestError("--prefix is empty.", "Give it a folder.")
    implied = {name for name in (backend, folder and "prefix", (base or tag) and "docker") if name}
    if len(implied) > 1:
        raise RequestError(
            "--prefix belongs to the prefix back end, and --base and --tag to Docker.",
            "Give the options of one back end.",
        )
    return implied.pop() if implied else None


def build(
    recipe: Recipe,
    host: Host,
    backend: str | None,
    folder: str | None,
    base: str | None,
    tag: str | None = None,
) -> tuple[Record, bool]:
    """Returns the environment, and whether there was anything to do."""
    backend = requested_backend(backend, folder, base, tag)
    if recipe.target.driver.chosen:
        if backend == "docker":
            raise RequestError(
                f"{recipe.target.name} uses the host's driver, which a container cannot see.",
                "Use `--backend prefix`.",
            )
        backend = "prefix"
    docker_parts = None
    if backend == "docker":
        client = engine.connect()
        docker_parts = client, base_image.obtain(client, base)
    elif backend is None:
        try:
            docker_parts = _docker_if_suitable(recipe, host)
            output.note("Using Docker, because an engine answers.")
        except StanforgeError as reason:
            output.note(f"Using a plain directory. {reason.problem}")

    used: records.BackendName = "docker" if docker_parts else "prefix"
    name = f"{recipe.name}-{used}"
    if docker_parts:
        location, changed = image.build(docker_parts[0], recipe, docker_parts[1])
        lasting.publish(docker_parts[0], docker_parts[0].images.get(location))
        if tag:
            docker_parts[0].images.get(location).tag(*parse_repository_tag(tag))
    else:
        host.require_glibc()
        default = places.default_prefix().resolve()
        root = Path(folder).expanduser().resolve() if folder else default
        name += "" if root == default else f"-{digest(str(root))[:6]}"
        location, changed = prefix.build(recipe, root)
    project = recipe.project
    record = Record(
        name=name,
        target=recipe.target.name,
        stock=recipe.stock,
        backend=used,
        location=location,
        built_at=time.time(),
        addons=recipe.extras.addon_names,
        added=recipe.extras.added,
        project=str(project.folder) if project else "",
        project_state=project.state(recipe.target.name) if project else "",
        chosen_device=recipe.target.driver.device,
        on_cpu=recipe.target.device == "CPU",
    )
    if not project:
        _note_dropped(record)
    records.save(record)
    if "r" in record.addons:
        with files.locked(record.root / MARK):
            libraries.rescue(record.root, recipe.name, {e.root for e in records.all_records()})
            libraries.follow(record.root, recipe.name, recipe.runtime.lock)
    return record, changed


def _note_dropped(record: Record) -> None:
    before = [
        spec for each in records.all_records() if each.name == record.name for spec in each.added
    ]
    kept = set(map(spec_name, record.added))
    if dropped := tuple(spec for spec in before if spec_name(spec) not in kept):
        both = replace(record, added=(*record.added, *dropped))
        output.note(
            f"This build leaves out {', '.join(dropped)}, which the last one had. "
            f"To have it all, run `{both.build_command}`."
        )


def _docker_if_suitable(recipe: Recipe, host: Host) -> tuple[docker.DockerClient, Image]:
    client = engine.connect()
    if host.kind in recipe.target.hosts and engine.gpu_options(host, client.info()) is None:
        raise UnavailableError(
            "Docker cannot reach the GPU without the NVIDIA Container Toolkit.",
            engine.TOOLKIT_REMEDY,
        )
    return client, base_image.obtain(client, None)
