"""An image's files as a tar stream, to be read once and in order."""

import tarfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import docker

from provision.backends.docker import base_image, engine, image
from provision.recipe.render import Recipe


def of_base() -> AbstractContextManager[tarfile.TarFile]:
    """The base that builds have. With no engine or no base, the call itself raises."""
    client = engine.connect()
    return _stream(client, str(base_image.obtain(client, None).id))


def of_recipe(recipe: Recipe) -> AbstractContextManager[tarfile.TarFile]:
    """Builds the image first. The environment of that name stays as it is."""
    client = engine.connect()
    with image.building(client, recipe, base_image.obtain(client, None)) as built:
        return _stream(client, str(built.id))


@contextmanager
def _stream(client: docker.DockerClient, name: str) -> Iterator[tarfile.TarFile]:
    container = client.containers.create(name, ["true"], use_config_proxy=False)
    try:
        # The SDK's own export() gives chunks, and tarfile wants a file.
        url = f"{client.api.base_url}/v{client.api.api_version}/containers/{container.id}/export"
        with client.api.get(url, stream=True) as response:
            response.raise_for_status()
            with tarfile.open(fileobj=response.raw, mode="r|", bufsize=1 << 20) as files:
                yield files
    finally:
        container.remove(force=True)
