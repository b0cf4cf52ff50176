"""From a record to an open environment."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import docker
from docker.models.images import Image

from provision.backends.docker import base_image, engine
from provision.backends.docker.container import open_container
from provision.backends.environment import Environment
from provision.backends.prefix import store as prefix
from provision.environments.records import Record
from provision.errors import RequestError


@contextmanager
def open_environment(record: Record, folder: Path) -> Iterator[Environment]:
    if record.backend == "prefix":
        yield prefix.PrefixEnvironment(require_prefix(record), folder)
        return
    client = engine.connect()
    with open_container(client, require_image(client, record), folder) as environment:
        yield environment


def require_prefix(record: Record) -> str:
    if not prefix.exists(record.location):
        raise gone(record, f"--prefix {Path(record.location).parent}")
    return record.location


def require_image(client: docker.DockerClient, record: Record) -> Image:
    image = base_image.find(client, record.location)
    if image is None:
        raise gone(record, "--backend docker")
    return image


def gone(record: Record, where: str) -> RequestError:
    return RequestError(
        f"The environment {record.name} is no longer at {record.location}.",
        f"Run `{record.build_command} {where}`.",
    )
