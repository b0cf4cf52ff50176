"""The system target, on real drivers that it did not bring: Intel's for CPUs, and a PoCL."""

import json
from pathlib import Path

import pytest

from tests import tools


@pytest.fixture(scope="module")
def host(stanforge, built, home):
    """stanforge on a machine that has both. Its PoCL lists two devices."""
    vendors = home / "vendors"
    vendors.mkdir(exist_ok=True)
    intel = tools.install("intel", home) / "etc/OpenCL/vendors/intel-ocl-cpu.icd"
    (vendors / intel.name).write_text(intel.read_text())
    (vendors / "pocl.icd").write_text(f"{Path(built().location).resolve()}/lib/libpocl.so.2\n")
    return stanforge.with_variables(OCL_ICD_VENDORS=vendors, POCL_DEVICES="basic pthread")


@pytest.mark.slow
def test_stan_runs_on_intels_runtime(host):
    host("build", "--target", "system", "--icd", "intel-ocl")
    report = host.json("verify", "--target", "system")
    assert report["status"] == "pass"
    assert report["device"]["type"] == "CPU"
    assert not report["device"]["name"].startswith("cpu-"), "that is how PoCL names it"


@pytest.mark.slow
def test_a_drivers_second_device_becomes_the_only_one(host):
    host("build", "--target", "system", "--icd", "pocl")
    first = host("run", "--target", "system", "--", "clinfo", "-l", "--raw").stdout
    assert "cpu-minimal-" in first
    wanted = first.partition("cpu-minimal-")[2].splitlines()[0]
    host("build", "--target", "system", "--icd", f"cpu-{wanted}")
    script = (
        "import json, pyopencl as cl; "
        "print(json.dumps([[it.name for it in each.get_devices()] for each in cl.get_platforms()]))"
    )
    listed = host("run", "--target", "system", "--", "python", "-c", script).stdout
    assert json.loads(listed) == [[f"cpu-{wanted}"]]

    assert host("devices", "--target", "system").stdout.count("fp64 yes") == 1

    gone = host.with_variables(POCL_DEVICES="basic")
    printed = gone("run", "--target", "system", "--", "clinfo", "-l")
    assert (printed.stdout, f"shows no cpu-{wanted}" in printed.stderr) == ("", True)


@pytest.mark.slow
def test_a_cpu_is_never_chosen_unasked(host):
    printed = host("build", "--target", "system", status=3).stderr
    assert "no GPU on which Stan can run" in printed
    assert "intel-ocl-cpu.icd" in printed
    assert (
        "fits 'radeon'" in host("build", "--target", "system", "--icd", "radeon", status=2).stderr
    )
    printed = host("build", "--target", "system", "--icd", "pocl", "--backend", "docker", status=2)
    assert "--backend prefix" in printed.stderr
