"""Each exported environment, in the tool that consumes it, as an unprivileged user."""

import configparser
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from provision.backends.docker import base_image
from tests import tools
from tests.cli import CHECKOUT
from tests.system.containers import started

pytestmark = pytest.mark.slow

SECRET = "a-password-4f1c"
NOBODY = 65534


@pytest.fixture
def folder():
    """A large export's folder, which any user may enter and which is gone after the test."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.fixture
def export(stanforge):
    def call(kind, out, **variables):
        cli = stanforge.with_variables(ftp_proxy=f"user:{SECRET}@proxy.invalid", **variables)
        cli("export", "--format", kind, "--target", "pocl-cpu", "--out", out)

    return call


def assert_tells_nothing(archive, entries, home):
    for entry in entries:
        assert not entry.linkname.startswith(str(home))
        if entry.isfile() and entry.size < 1 << 20:
            content = archive.extractfile(entry).read()
            for private in (SECRET, str(home), f"{CHECKOUT}/"):
                assert private.encode() not in content, entry.name


def assert_verified_without_precompiling(report, cache):
    assert json.loads(report)["status"] == "pass"
    assert list(cache.rglob("*.o")), "models were compiled into this cache"
    assert not list(cache.rglob("*.pch"))


def in_container(client, image, folder, user):
    """With no network, and with `folder` as the home."""
    return started(
        client,
        image,
        user=user,
        environment={"HOME": "/home/user"},
        volumes={str(folder): {"bind": "/home/user"}},
        working_dir="/home/user",
        network_mode="none",
    )


def in_login_shell(environment, script):
    done = environment.run(["bash", "-lc", script], 1800)
    assert done.status == 0, done.stdout + done.stderr
    return done.stdout


def test_a_bundle_installs_itself_on_a_bare_debian(export, client, lint, home, folder):
    export("bundle", folder / "b.tar")
    with tarfile.open(folder / "b.tar") as archive:
        assert_tells_nothing(archive, archive, home)
    script = (
        "umask 0; tar xf b.tar && ! sh stanforge-bundle/install.sh 'a b' 2>refusal "
        "&& sh stanforge-bundle/install.sh stan && stan/stanforge bench --help"
    )
    user = os.getuid() or NOBODY
    with in_container(client, base_image.obtain(client, None).id, folder, user) as debian:
        printed = in_login_shell(debian, script)
    assert "PASSED: Stan runs through OpenCL" in printed
    assert "cannot handle" in (folder / "refusal").read_text()
    assert not list((folder / ".cache").rglob("*.pch"))
    lint(
        "shellcheck", *(folder / "stanforge-bundle" / it for it in ("install.sh", "tool/stanforge"))
    )


def test_a_wsl_file_has_its_form_and_verifies_as_a_container(export, client, home, folder):
    export("wsl", folder / "stan.wsl")
    settings, entries = configparser.ConfigParser(), {}
    with tarfile.open(folder / "stan.wsl", "r|gz") as archive:

        def noted():
            for entry in archive:
                entries[entry.name] = entry
                if entry.name in ("etc/wsl.conf", "etc/wsl-distribution.conf"):
                    assert (entry.uid, entry.gid, entry.mode) == (0, 0, 0o644)
                    settings.read_string(archive.extractfile(entry).read().decode())
                else:
                    yield entry

        assert_tells_nothing(archive, noted(), home)
    assert settings["user"]["default"] == "stan"
    assert settings["oobe"]["defaultUid"] == "1000"
    assert settings["oobe"]["defaultName"] == "stanforge-pocl-cpu"
    assert not {"etc/resolv.conf", "etc/hostname", ".dockerenv"} & set(entries)
    assert not [name for name in entries if "libcuda.so" in name or name.startswith("boot/")]

    name = base_image.repository("imported-wsl")
    client.api.import_image_from_file(str(folder / "stan.wsl"), repository=name)
    try:
        with in_container(client, name, folder, os.getuid() or "stan") as imported:
            assert imported.host().user("stan").uid == 1000
            report = in_login_shell(imported, "umask 0; stanforge verify --json")
    finally:
        client.images.remove(name, force=True)
    assert_verified_without_precompiling(report, folder / ".cache")


def test_an_apptainer_image_verifies_read_only(export, client, home, folder):
    path = f"{tools.install('apptainer', home)}/bin:{os.environ['PATH']}"
    installed = shutil.which("apptainer", path=path)
    if os.getuid() == 0:
        # Build as it does for an ordinary user: a CI machine's root may lack some capabilities.
        wrapper = folder / "bin/apptainer"
        wrapper.parent.mkdir()
        wrapper.write_text(f'#!/bin/sh\nexec unshare --map-root-user --mount {installed} "$@"\n')
        wrapper.chmod(0o755)
        path = f"{wrapper.parent}:{path}"
    export(
        "apptainer", folder / "out", PATH=path, APPTAINER_MKSQUASHFS_ARGS="-Xcompression-level 1"
    )
    image = folder / "out/stanforge.sif"
    about = subprocess.check_output([installed, "inspect", "--all", image], text=True)
    assert "/var/tmp" not in about and SECRET not in about
    # Where only root may use FUSE, Apptainer unpacks the image, and still mounts it read-only.
    unpack = [] if Path("/dev/fuse").stat().st_mode & 0o006 else ["--unsquash"]
    report = subprocess.check_output(
        [installed, "run", *unpack, "--nv", "--home", folder, image, "verify", "--json"],
        env={"PATH": path, "HOME": str(folder)},
        cwd=folder,
        user=os.getuid() or NOBODY,
    )
    assert_verified_without_precompiling(report, folder / ".cache")


def test_a_devcontainer_starts_as_described(stanforge, client, tmp_path):
    stanforge("export", "--format", "devcontainer", "--target", "pocl-cpu", cwd=tmp_path)
    found = json.loads((tmp_path / ".devcontainer/devcontainer.json").read_text())
    stanforge(*found["initializeCommand"][1:])
    python = found["customizations"]["vscode"]["settings"]["python.defaultInterpreterPath"]
    script = "import pyopencl; print(pyopencl.get_platforms()[0].get_devices()[0].name)"
    try:
        printed = client.containers.run(
            found["image"], [python, "-c", script], user=found["remoteUser"], remove=True
        )
    finally:
        client.images.remove(found["image"])
    assert printed.startswith(b"cpu-")
