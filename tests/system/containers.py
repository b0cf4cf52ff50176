"""Any image as an Environment, with none of the options that stanforge starts its own with."""

from contextlib import contextmanager
from pathlib import Path

from provision.backends.docker.container import ContainerEnvironment


@contextmanager
def started(client, image, **options):
    container = client.containers.run(image, ["sleep", "1h"], detach=True, init=True, **options)
    try:
        yield ContainerEnvironment(container, "/opt/stanforge/env", Path("/"))
    finally:
        container.remove(force=True)
