from dataclasses import replace

import pytest

from provision.backends.docker import engine
from provision.errors import UnavailableError
from tests.hosts import LINUX, NVIDIA_LINUX, WSL1, WSL2, WSL2_WITHOUT_DRIVER


@pytest.mark.parametrize(
    ("host", "message"),
    [
        (replace(LINUX, system="Darwin"), "this is Darwin"),
        (replace(LINUX, system="Windows"), "wsl --install"),
        (replace(LINUX, machine="aarch64"), "this CPU is aarch64"),
    ],
)
def test_an_unsupported_machine_is_refused(host, message):
    with pytest.raises(UnavailableError, match=message):
        host.require_supported()


@pytest.mark.parametrize("glibc", ["2.17", "2.9", ""])
def test_an_old_c_library_is_sent_to_docker(glibc):
    with pytest.raises(UnavailableError, match="--backend docker"):
        replace(LINUX, glibc=glibc).require_glibc()


def test_each_wsl_gets_its_own_remedy():
    assert "--set-version" in WSL1.driver_remedy
    assert "never inside WSL" in WSL2_WITHOUT_DRIVER.driver_remedy


@pytest.fixture
def no_toolkit(monkeypatch):
    monkeypatch.setenv("PATH", "")


def test_the_toolkit_is_asked_for_every_gpu():
    [request] = engine.gpu_options(NVIDIA_LINUX, {"Runtimes": {"nvidia": {}}})["device_requests"]
    assert (request.count, request.capabilities) == (-1, [["gpu"]])


def test_docker_desktop_is_asked_for_the_gpu(no_toolkit):
    assert "device_requests" in engine.gpu_options(WSL2, {"OperatingSystem": "Docker Desktop"})


def test_a_plain_engine_in_wsl2_gets_the_device_and_all_of_the_driver(no_toolkit):
    options = engine.gpu_options(WSL2, {"Runtimes": {"runc": {}}})
    assert options["devices"] == ["/dev/dxg:/dev/dxg:rwm"]
    assert [(m["Source"], m["ReadOnly"]) for m in options["mounts"]] == [("/usr/lib/wsl", True)]


def test_a_plain_engine_on_linux_cannot_reach_the_gpu(no_toolkit):
    assert engine.gpu_options(NVIDIA_LINUX, {"Runtimes": {"runc": {}}}) is None
