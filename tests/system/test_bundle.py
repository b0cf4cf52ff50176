"""An exported bundle, on a machine that has nothing else, as an unprivileged user."""

import shutil
import tarfile
from pathlib import Path

import pytest

from provision import places
from provision.backends.docker import base_image
from tests.system.exporting import (
    LEND_PRECOMPILED,
    USER,
    assert_compiled_without_precompiling,
    assert_tells_nothing,
    export,
    in_container,
    in_login_shell,
    lend_cache,
)

pytestmark = pytest.mark.slow


def test_it_installs_itself_on_a_bare_debian(stanforge, built, client, lint, home, open_folder):
    toolchain = Path(built().location, "bin/cmdstan/toolchain").resolve()
    export(stanforge, "bundle", open_folder / "b.tar")
    with tarfile.open(open_folder / "b.tar") as archive:
        assert_tells_nothing(archive, archive, home)

    # In the container, the user's home holds the prefix's path.
    prefix, lent = toolchain.parent, lend_cache(places.cache(), open_folder, USER)
    volumes = {str(toolchain / "precompiled"): {"bind": "/mnt", "mode": "ro"}}
    shutil.copy(LEND_PRECOMPILED, open_folder)
    script = (
        f"umask 0; tar xf b.tar && sh {LEND_PRECOMPILED.name} stanforge-bundle "
        "&& ! sh stanforge-bundle/install.sh 'a b' 2>refusal "
        f"&& sh stanforge-bundle/install.sh {prefix.name} && {prefix.name}/stanforge bench --help"
    )
    base = base_image.obtain(client, None).id
    with in_container(client, base, open_folder, USER, prefix.parent, volumes) as debian:
        printed = in_login_shell(debian, script)
    assert "PASSED: Stan runs through OpenCL" in printed
    assert "cannot handle" in (open_folder / "refusal").read_text()
    assert_compiled_without_precompiling(open_folder, lent)
    scripts = (open_folder / "stanforge-bundle" / it for it in ("install.sh", "tool/stanforge"))
    lint("shellcheck", *scripts)
