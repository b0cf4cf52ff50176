"""Changed and broken runtimes. Each breakage is a script in breakages/."""

import shutil
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from provision import files
from provision.backends.parts.installed import MARK
from provision.backends.prefix.backend import installing
from provision.environments import records
from provision.recipe.render import make_recipe
from provision.recipe.targets import load_target, load_toolchain
from tests.system.namespaces import within

_OVERLAY = """
mkdir "$0/upper" "$0/work"
mount -t overlay none -o "lowerdir=$1,upperdir=$0/upper,workdir=$0/work,userxattr" "$1"
sh -eu "$2" "$1"
shift 2
exec "$@"
"""


@contextmanager
def listed(record):
    """Lets commands name a record, without making it the one built last."""
    records.save(replace(record, built_at=0))
    try:
        yield record.name
    finally:
        records.forget(record)


@contextmanager
def runtime_copy(record, **changes):
    """A runtime cannot move, so a copy is another install. `changes` apply to its target."""
    target = replace(load_target(record.target), **changes)
    recipe = make_recipe(target, load_toolchain("toolchain"))
    runtime = replace(recipe.runtime, files={**recipe.runtime.files, "copy": b""})
    folder = Path(record.location).parent
    shutil.rmtree(folder / runtime.name, ignore_errors=True)  # left by a killed test
    with installing(replace(recipe, name="copy", runtime=runtime), folder, "copy") as built:
        location = built.location
    try:
        yield replace(record, name="copy", location=location)
    finally:
        shutil.rmtree(folder / runtime.name)
        Path(location).unlink()


def broken(stanforge, record, breakage, folder):
    """A stanforge that sees `record` after the breakage, whose changes are kept in `folder`."""
    script = Path(__file__).with_name("breakages") / f"{breakage}.sh"
    return within(stanforge, "-ec", _OVERLAY, folder, Path(record.location).resolve(), script)


def discard(record):
    """Removes an environment from a prefix in which another lane may be building."""
    records.forget(record)
    published = Path(record.location)
    with files.locked(published.parent / MARK):
        shutil.rmtree(published.resolve())
        published.unlink()
