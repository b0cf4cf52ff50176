"""From a record to an open environment."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from provision.backends.backend import Backend
from provision.backends.choice import backend_named
from provision.backends.environment import Environment
from provision.environments.records import Record
from provision.errors import RequestError
from provision.scratch import scratch_folder


def backend_holding(record: Record) -> Backend:
    """Refuses an environment that is no longer there."""
    backend = backend_named(record.backend)
    if not backend.exists(record.location):
        raise RequestError(
            f"The environment {record.name} is no longer at {record.location}.",
            f"Run `{record.build_command} {backend.build_options(record.location)}`.",
        )
    return backend


def open_environment(record: Record, folder: Path) -> AbstractContextManager[Environment]:
    return backend_holding(record).open(record.location, folder)


@contextmanager
def open_in_scratch(record: Record) -> Iterator[Environment]:
    """Its working folder is new, and is removed afterwards."""
    with scratch_folder() as folder, open_environment(record, folder) as environment:
        yield environment
