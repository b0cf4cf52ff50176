"""Real loaders, PoCL and clinfo, beside a mock GPU driver that can be made to misbehave."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def root(built):
    return Path(built().location).resolve()


@pytest.fixture
def vendors(root, tmp_path):
    return shutil.copytree(root / "etc/OpenCL/vendors", tmp_path / "vendors")


@pytest.fixture
def host(stanforge, root, vendors, tmp_path):
    """A user whose own loader is ocl-icd, with PoCL's CPU device."""
    (tmp_path / "lib").mkdir()
    (tmp_path / "home").mkdir()
    for name in ("libOpenCL.so.1", "libOpenCL.so"):
        (tmp_path / "lib" / name).symlink_to(root / "lib/libOpenCL.so.1")
    return stanforge.with_variables(
        HOME=tmp_path / "home",
        CMDSTAN="",
        CONDA_PREFIX="",
        LD_LIBRARY_PATH=tmp_path / "lib",
        LIBRARY_PATH=tmp_path / "lib",
        OCL_ICD_VENDORS=vendors,
        DOCKER_HOST=f"unix://{tmp_path}/no-engine.sock",
    )


@pytest.fixture
def add_gpu(root, vendors, tmp_path):
    def add(place="NOWHERE", misbehaviour=""):
        library = tmp_path / "libmock.so"
        flags = ["-shared", "-fPIC", "-fuse-ld=lld", "-nostdlib"]
        flags += [f"-DPLACE={place}", f"-DMISBEHAVIOUR={misbehaviour}"]
        source = Path(__file__).with_name("mock_gpu_driver.c")
        clang = root / "bin/cmdstan/toolchain/bin/clang"
        subprocess.run([clang, *flags, source, "-o", library], check=True)
        (vendors / "mock.icd").write_text(f"{library}\n")

    return add


def by_type(found):
    return {device["type"]: device for device in found["devices"]}


def test_inside_an_environment_the_device_is_0_0(stanforge, built, backend):
    elsewhere = stanforge.with_variables(OCL_ICD_VENDORS="/nowhere")
    found = elsewhere.json("devices", "--env", built("pocl-cpu", backend).name)
    assert [(each["ids"], each["type"], each["fp64"]) for each in found["devices"]] == [
        ([0, 0], "CPU", True)
    ]
    assert (found["verdict"], found["findings"][0]["code"]) == ("no-gpu", "cpu-only")


@pytest.mark.parametrize("options", [[], ["--raw"], ["--json"], ["--list"], ["--list", "--raw"]])
def test_the_real_clinfo_agrees_with_our_own_listing(host, root, add_gpu, options):
    add_gpu("COUNTING_DEVICES", "return -1")  # an empty platform
    clinfo = subprocess.run(
        [root / "bin/clinfo", *options], env=host.environ, capture_output=True, text=True
    )
    pasted, live = host.json("devices", "--clinfo", "-", input=clinfo.stdout), host.json("devices")
    if "--list" in options:
        assert [each["name"] for each in pasted["devices"]] == [live["devices"][0]["name"]]
        return
    for found in (pasted, live):
        found["devices"][0].pop("memory_bytes")  # PoCL's figure may follow the free memory
    assert (pasted["devices"], pasted["platforms"]) == (live["devices"], live["platforms"])
    assert [platform["device_count"] for platform in live["platforms"]] == [1, 0]


@pytest.mark.parametrize(
    ("misbehaviour", "code"), [("return -30", "query-failed"), ("raise(SIGSEGV)", "driver-crash")]
)
def test_one_bad_query_costs_one_value(host, add_gpu, misbehaviour, code):
    add_gpu("DRIVER_VERSION", misbehaviour)
    found = host.json("devices")
    gpu = by_type(found)["GPU"]
    assert (gpu["driver"], gpu["memory_bytes"]) == (None, 12 << 30)
    assert found["opencl_ids"] == gpu["ids"]
    assert by_type(found)["CPU"]["driver"]
    assert found["findings"][0]["code"] == code


def test_a_driver_that_hangs_leaves_the_others_listed(host, add_gpu):
    add_gpu("DRIVER_VERSION", "pause()")
    found = host.json("devices")
    assert by_type(found)["CPU"]["ids"] == [1, 0]
    assert "(Mock) gave no answer" in found["findings"][0]["detail"]


def test_a_driver_that_crashes_the_loader_is_named(host, add_gpu):
    add_gpu("LOADING", "raise(SIGABRT)")
    found = host.json("devices")
    assert [(each["type"], each["ids"]) for each in found["devices"]] == [("CPU", None)]
    assert found["verdict"] == "unknown"
    assert "mock.icd crashed (Aborted)" in found["findings"][0]["detail"]


def test_doctor_shows_what_r_would_miss_and_changes_nothing(host, add_gpu, vendors, tmp_path):
    add_gpu()
    bashrc = tmp_path / "home/.bashrc"
    bashrc.write_text(f"touch ~/ran\nexport OCL_ICD_VENDORS={vendors}\n")
    before = sorted(tmp_path.rglob("*"))
    cause = json.loads(host("doctor", "--json", status=1).stdout)["findings"][0]
    assert cause["code"] == "shell-only-variable"
    assert "This shell sees Mock GPU at 0:0" in cause["detail"]
    assert sorted(tmp_path.rglob("*")) == before

    bashrc.with_name(".Renviron").write_text(f"OCL_ICD_VENDORS={vendors}\n")
    assert host.json("doctor")["opencl_ids"] == [0, 0]
