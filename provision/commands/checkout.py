"""test, which exists only in a checkout."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from invoke import Context

from provision import output, places
from provision.commands.options import task
from provision.errors import StanforgeError, UnavailableError

_PYTEST = (
    "pytest",
    "--numprocesses=2",
    "--dist=loadgroup",
    "--no-loadscope-reorder",
    "--durations=20",
)
_QUICK = ("tests/unit", "tests/fusion/plans")
_EVERY = ("tests/unit", "tests/fusion", "tests/native", "tests/system")


@task(help={"all": "Add the slow tests.", "quick": "Leave out all that needs an environment."})
def test(_: Context, all: bool = False, quick: bool = False) -> None:
    """Run the linters, the type checker, the unit tests and the system tests."""
    if not find_spec("ruff"):
        raise UnavailableError("The test tools are not installed.", "Run `./stanforge test`.")
    folders = _QUICK if quick else _EVERY
    commands = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports"],
        [*_PYTEST, *folders, *([] if all else ["-m", "not slow"])],
    ]
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for command in commands:
        output.note(" ".join(command))
        if subprocess.call(command, cwd=places.CHECKOUT, env=variables):
            raise StanforgeError(f"{command[0]} failed.", "Its output is above.")
