"""An exported Apptainer image, as an unprivileged user."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from provision import places
from tests import tools
from tests.system.exporting import (
    LEND_PRECOMPILED,
    SECRET,
    USER,
    assert_compiled_without_precompiling,
    export,
    in_container,
    lend_cache,
)

pytestmark = pytest.mark.slow

# Root builds as an ordinary user does: a CI machine's root may lack some capabilities.
AS_A_USER = "" if os.getuid() else "unshare --map-root-user --mount"
UNCOMPRESSED = "-noI -noD -noF"


@pytest.fixture
def precompiled(built, client, open_folder):
    """Docker's image has its toolchain where Apptainer's will."""
    with in_container(client, built("pocl-cpu", "docker").location, open_folder, USER) as image:
        copied = image.run(["sh", "-c", 'cp -R "$CMDSTAN/toolchain/precompiled" .'], 600)
    assert copied.status == 0, copied.stderr
    return open_folder / "precompiled"


def test_it_verifies_read_only(stanforge, home, precompiled, open_folder):
    installed = tools.install("apptainer", home) / "bin/apptainer"
    path = f"{installed.parent}:{os.environ['PATH']}"
    wrapper = open_folder / "bin/apptainer"
    wrapper.parent.mkdir()
    wrapper.write_text(
        f"#!/bin/sh -e\nsh {LEND_PRECOMPILED} bundle\nshift\n"
        f'exec {AS_A_USER} {installed} build --bind {precompiled}:/mnt "$@"\n'
    )
    wrapper.chmod(0o755)
    variables = {"PATH": f"{wrapper.parent}:{path}", "APPTAINER_MKSQUASHFS_ARGS": UNCOMPRESSED}
    export(stanforge.with_variables(**variables), "apptainer", open_folder / "out")

    image = open_folder / "out/stanforge.sif"
    about = subprocess.check_output([installed, "inspect", "--all", image], text=True)
    assert "/var/tmp" not in about and SECRET not in about
    lent = lend_cache(places.container_cache() / "stanforge", open_folder, USER)
    # Where only root may use FUSE, Apptainer unpacks the image, and still mounts it read-only.
    unpack = [] if Path("/dev/fuse").stat().st_mode & 0o006 else ["--unsquash"]
    report = subprocess.check_output(
        [installed, "run", *unpack, "--nv", "--home", open_folder, image, "verify", "--json"],
        env={"PATH": path, "HOME": str(open_folder)},
        cwd=open_folder,
        user=USER,
    )
    assert json.loads(report)["status"] == "pass"
    assert_compiled_without_precompiling(open_folder, lent)
