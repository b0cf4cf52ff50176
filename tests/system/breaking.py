"""Broken copies of a runtime. Each breakage is a script in breakages/, run on either back end."""

import io
import shutil
import subprocess
import tarfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from provision.backends import engine, prefix, records
from provision.backends.base_image import repository
from provision.recipe.render import make_recipe
from provision.recipe.targets import load_target, load_toolchain

BREAKAGES = Path(__file__).with_name("breakages")


@contextmanager
def broken(record, breakage):
    """Yields the name of an environment that is `record` after the breakage."""
    script = BREAKAGES / f"{breakage}.sh"
    with {"prefix": _broken_prefix, "docker": _broken_image}[record.backend](record, script) as at:
        copy = replace(record, name=f"broken-{record.backend}", location=at, built_at=0)
        records.save(copy)
        try:
            yield copy.name
        finally:
            records.forget(copy)


@contextmanager
def _broken_prefix(record, script):
    """A runtime cannot be copied to another path, so this installs one under another name."""
    recipe = make_recipe(load_target(record.target), load_toolchain("toolchain"))
    runtime = replace(recipe.runtime, files={**recipe.runtime.files, "to-break": b""})
    folder = Path(record.location).parent
    location, _ = prefix.build(replace(recipe, name="broken", runtime=runtime), folder)
    try:
        subprocess.run(["sh", "-eu", script, location], check=True)
        yield location
    finally:
        shutil.rmtree(folder / runtime.name)
        Path(location).unlink()


@contextmanager
def _broken_image(record, script):
    client = engine.connect()
    container = client.containers.create(
        record.location, ["sh", "-eu", f"/{script.name}", "/opt/stanforge/env"], user="0"
    )
    try:
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(script, script.name)
        container.put_archive("/", archive.getvalue())
        container.start()
        assert container.wait()["StatusCode"] == 0, container.logs()
        image = container.commit(repository("broken"), "test")
    finally:
        container.remove(force=True)
    try:
        yield image.tags[0]
    finally:
        image.remove()
