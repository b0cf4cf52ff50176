"""Running a user's command in an environment, as if the shell had started it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from provision import output
from provision.backends.docker import container, engine
from provision.backends.docker.attached import run_attached
from provision.backends.prefix import store as prefix
from provision.environments.opening import require_image, require_prefix
from provision.environments.records import Record
from provision.errors import RequestError
from provision.host import Host

# With these, our Python or R would load another installation's files.
_FOREIGN_VARIABLES = ("PYTHONHOME", "R_HOME", "VIRTUAL_ENV")


def run(
    record: Record, command: Sequence[str] | None, device: str | None, mounts: Sequence[str] = ()
) -> int:
    """With no command, a shell. In a prefix this process becomes the command."""
    if device is not None and not device.strip():
        raise RequestError("--device is empty.", "Give it a number, or part of a GPU's name.")
    folder = Path.cwd()
    shared = [_existing(name) for name in mounts]
    if not os.access(folder, os.W_OK):
        output.note(
            f"{folder} is read-only, so no program or result can be saved in it. "
            "To save them, `cd` to a folder of your own and run the command there."
        )

    def launch(root: str) -> list[str]:
        own = f"{root}/lib/stanforge"
        launcher = [f"{root}/bin/python", "-I", "-S", f"{own}/launch.py"]
        return [*launcher, (device or "").strip(), _remedy(record), *(command or [f"{own}/shell"])]

    if record.backend == "prefix":
        environment = prefix.PrefixEnvironment(require_prefix(record), folder)
        _become(launch(environment.root), environment.variables())
    client = engine.connect()
    image = require_image(client, record)
    if record.project and folder.is_relative_to(record.project):
        shared.append(Path(record.project))
    options = container.working_options(client, image, folder, shared)
    return run_attached(client, launch(container.runtime_root(image)), options)


def _existing(name: str) -> Path:
    path = Path(os.path.abspath(Path(name).expanduser()))  # noqa: PTH100 - a link keeps its name
    if not name or not path.exists():
        raise RequestError(f"There is no file or folder '{name}'.", "Correct --mount.")
    return path


def _remedy(record: Record) -> str:
    host = Host.here()
    if host.kind == "no-gpu":
        return host.driver_remedy
    return f"Run `stanforge verify --env {record.name}` to find the cause."


def _become(argv: list[str], variables: dict[str, str]) -> NoReturn:
    kept = {name: value for name, value in variables.items() if name not in _FOREIGN_VARIABLES}
    os.execve(argv[0], argv, kept)
