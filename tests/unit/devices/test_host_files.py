"""Gathering facts from files that a test lays out."""

import pytest

from provision.devices import host_cmdstan, host_loader
from provision.devices.host_cmdstan import CmdStan


def write(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    return path


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("STAN_OPENCL=true", "true"),
        ("\ufeffSTAN_OPENCL := false # off\r\n", "false"),
        ("export STAN_OPENCL = \\\r\n  TRUE\r\n", "TRUE"),
        ("STAN_OPENCL=true\nSTAN_OPENCL?=false", "true"),
        ("STAN_OPENCL=true\nSTAN_OPENCL=", ""),
        ("# STAN_OPENCL=true", None),
        ("ifdef GPU\nSTAN_OPENCL=true\nendif", None),
        ("ifdef GPU\nA=1\nendif\nSTAN_OPENCL=1", "1"),
        ("STAN_OPENCL=true\nundefine STAN_OPENCL", None),
    ],
)
def test_make_local_is_read_as_make_reads_it(tmp_path, text, value):
    write(tmp_path / "stan/makefile")
    write(tmp_path / "stan/make/local", text)
    found = host_cmdstan.find({"CMDSTAN": str(tmp_path / "stan")}, tmp_path)
    assert found.settings.get("STAN_OPENCL") == value


def test_the_newest_cmdstan_is_the_users(tmp_path):
    for version in ("2.9.0", "2.36.0"):
        write(tmp_path / f".cmdstan/cmdstan-{version}/makefile")
    assert host_cmdstan.find({}, tmp_path).path.endswith("2.36.0")


def test_condas_cmdstan_loads_condas_loader_which_reads_its_own_folder(tmp_path):
    conda = tmp_path / "conda"
    write(conda / "lib/libOpenCL.so.1", f"OCL Icd free software\0{conda}/etc/OpenCL/vendors\0")
    write(conda / "lib/libdriver.so")
    other = write(tmp_path / "cuda/libOpenCL.so.1")
    lines = ("libdriver.so\n", "libdriver.so\r\n", "/gone.so", "\ufefflibdriver.so\n")
    for name, line in enumerate(lines):
        write(conda / f"etc/OpenCL/vendors/{name}.icd", line)
    variables = {"LD_LIBRARY_PATH": str(other.parent)}

    found = host_loader.find_opencl(variables, CmdStan(f"{conda}/bin/cmdstan"))
    assert found.loader.path == f"{conda}/lib/libOpenCL.so.1"
    assert found.other_loaders[0] == str(other)
    assert [icd.found for icd in found.icds] == [True, False, False, False]
    assert host_loader.find_opencl(variables, CmdStan("/stan")).loader.path == str(other)
