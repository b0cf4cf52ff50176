"""WSL2's files and a read-only home, each made in a mount namespace."""

import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.system.namespaces import UNSHARE, within
from tests.system.native import HERE, shared_library

pytestmark = pytest.mark.usefixtures("namespaces")

STORE = "wsl/drivers/nv_dispi.inf_amd64_0"
COMPILERS = ("libnvidia-gpucomp.so", "libnvidia-nvvm.so.4", "libnvidia-ptxjitcompiler.so.1")


@pytest.fixture(scope="module")
def libcuda(built, tmp_path_factory):
    out = tmp_path_factory.mktemp("windows") / "stub.so"
    return shared_library(built(), "cuda/stub_libcuda.c", out, "-Wl,-soname,libcuda.so.1")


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


@pytest.fixture(scope="module")
def with_apts_driver(built, tmp_path_factory):
    """Windows's driver, and the compilers of another release where the linker looks."""
    root = tmp_path_factory.mktemp("shadowed")

    def library(path, *flags):
        path.parent.mkdir(parents=True, exist_ok=True)
        soname = f"-Wl,-soname,{path.name}"
        shared_library(built(), "windows_driver.c", path, soname, *flags)

    for folder, release in ((STORE, 2), ("x86_64-linux-gnu", 1)):
        for name in ("libcuda.so.1.1", *COMPILERS) if release == 2 else COMPILERS:
            library(root / folder / name, f"-DRELEASE={release}")
    library(root / "wsl/lib/libcuda.so.1", "-DRELEASE=2", f'-DSTORE="/usr/lib/{STORE}"', "-ldl")
    return root


@pytest.mark.parametrize("earlier_stores", [(), ("nv_a.inf_amd64_1", "nv_z.inf_amd64_1")])
def test_apts_compilers_do_not_shadow_windows(
    stanforge, built, with_apts_driver, tmp_path, earlier_stores
):
    files = shutil.copytree(with_apts_driver, tmp_path / "files")
    for name in earlier_stores:
        store = shutil.copytree(files / "x86_64-linux-gnu", files / "wsl/drivers" / name)
        shutil.copy(store / COMPILERS[0], store / "libcuda.so.1.1")
    (tmp_path / "own").mkdir()
    script = (HERE / "layouts.sh", "given", tmp_path / "own", files)

    start = "import ctypes; ctypes.CDLL('/usr/lib/wsl/lib/libcuda.so.1').cuInit(0)"
    unguarded = subprocess.run([*UNSHARE, "sh", *script, sys.executable, "-c", start])
    assert unguarded.returncode == -signal.SIGKILL

    wsl = within(stanforge, *script)
    listed = wsl("run", "--env", built("wsl-cuda").name, "--device", "0", "--", "clinfo", "--list")
    assert "Device #0: Stub GPU" in listed.stdout

    gather = "from provision.doctor.host import gather; print(*gather.facts().driver_compilers)"
    found = within(replace(stanforge, program=(sys.executable, "-c", gather)), *script)().stdout
    assert sorted(found.split()) == [f"/usr/lib/x86_64-linux-gnu/{name}" for name in COMPILERS]


def test_a_read_only_home_does_not_stop_a_check(stanforge, built, tmp_path):
    name = built().name
    read_only = 'mount -t tmpfs -o ro none "$0" && exec "$@"'
    cli = stanforge.with_variables(HOME=tmp_path, XDG_CACHE_HOME=tmp_path / ".cache")
    cli = within(cli, "-c", read_only, tmp_path)
    assert cli.json("devices", "--env", name)["devices"][0]["ids"] == [0, 0]
    assert cli("explain", "--env", name, "--model", HERE / "models/wide_data.stan").stdout
