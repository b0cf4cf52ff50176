"""WSL2's files and a read-only home, each made in a mount namespace."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.system.native import HERE, shared_library

UNSHARE = ("unshare", "--map-root-user", "--mount")


@pytest.fixture(scope="module", autouse=True)
def _namespaces():
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make a mount namespace")


@pytest.fixture(scope="module")
def libcuda(built, tmp_path_factory):
    out = tmp_path_factory.mktemp("windows") / "stub.so"
    return shared_library(built(), "cuda/stub_libcuda.c", out, "-Wl,-soname,libcuda.so.1")


def within(stanforge, *script):
    return replace(stanforge, program=(*UNSHARE, "sh", *script, *stanforge.program))


@pytest.mark.parametrize("layout", ["plain", "toolkit"])
def test_the_gpu_is_found_in_each_layout_of_wsl2(stanforge, built, libcuda, tmp_path, layout):
    name, script = built("wsl-cuda").name, (HERE / "layouts.sh", layout, tmp_path, libcuda)
    wsl = within(stanforge, *script)
    listed = wsl("run", "--env", name, "--device", "0", "--", "clinfo", "--list")
    assert "Device #0: Stub GPU" in listed.stdout
    assert "cannot reach" not in listed.stderr

    checks = replace(stanforge, program=(sys.executable, HERE / "check_driver.py"))
    statuses = json.loads(within(checks, *script)(name).stdout)
    assert [statuses[each] for each in ("host-driver", "gpu-access", "device")] == ["pass"] * 3


def test_a_read_only_home_does_not_stop_a_check(stanforge, built, tmp_path):
    name = built().name
    read_only = 'mount -t tmpfs -o ro none "$0" && exec "$@"'
    cli = stanforge.with_variables(HOME=tmp_path, XDG_CACHE_HOME=tmp_path / ".cache")
    cli = within(cli, "-c", read_only, tmp_path)
    assert cli.json("devices", "--env", name)["devices"][0]["ids"] == [0, 0]
    assert cli("explain", "--env", name, "--model", HERE / "models/wide_data.stan").stdout
