"""The exports that are made of a Docker image, as an unprivileged user."""

import configparser
import json
import os
import tarfile

import pytest

from provision import places
from provision.backends.docker import base_image
from tests.system.exporting import (
    assert_compiled_without_precompiling,
    assert_tells_nothing,
    export,
    in_container,
    in_login_shell,
    lend_cache,
)

pytestmark = pytest.mark.slow


def test_a_wsl_file_has_its_form_and_verifies_as_a_container(stanforge, client, home, open_folder):
    export(stanforge, "wsl", open_folder / "stan.wsl")
    settings, entries = configparser.ConfigParser(), {}
    with tarfile.open(open_folder / "stan.wsl", "r|gz") as archive:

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
    client.api.import_image_from_file(str(open_folder / "stan.wsl"), repository=name)
    lent = lend_cache(places.container_cache() / "stanforge", open_folder, os.getuid() or 1000)
    try:
        with in_container(client, name, open_folder, os.getuid() or "stan") as imported:
            assert imported.host().user("stan").uid == 1000
            report = in_login_shell(imported, "umask 0; stanforge verify --json")
    finally:
        client.images.remove(name, force=True)
    assert json.loads(report)["status"] == "pass"
    assert_compiled_without_precompiling(open_folder, lent)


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
