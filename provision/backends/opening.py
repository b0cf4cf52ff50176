"""From a record to an open environment."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from provision.backends import base_image, engine, prefix
from provision.backends.container import open_container
from provision.backends.environment import Environment
from provision.backends.records import Record
from provision.errors import RequestError


@contextmanager
def open_environment(record: Record, folder: Path) -> Iterator[Environment]:
    if record.backend == "prefix":
        if not prefix.exists(record.location):
            raise gone(record, f"--prefix {Path(record.location).parent}")
        yield prefix.PrefixEnvironment(record.location, folder)
        return
    client = engine.connect()
    image = base_image.find(client, record.location)
    if image is None:
        raise gone(record, "--backend docker")
    with open_container(client, image, folder) as environment:
        yield environment


def gone(record: Record, where: str) -> RequestError:
    stock = " --stock" if record.stock else ""
    return RequestError(
        f"The environment {record.name} is no longer at {record.location}.",
        f"Run `stanforge build --target {record.target}{stock} {where}`.",
    )
