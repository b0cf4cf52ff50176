"""Machines that the tests cannot be run on."""

from dataclasses import replace

from provision.host import Host

LINUX = Host("Linux", "x86_64", "6.8.0-generic", "2.39", False, False, False)
NVIDIA_LINUX = replace(LINUX, has_nvidia_device=True)
WSL1 = replace(LINUX, kernel="4.4.0-19041-Microsoft")
WSL2_WITHOUT_DRIVER = replace(LINUX, kernel="6.6.87.2-microsoft-standard-WSL2", has_dxg=True)
WSL2 = replace(WSL2_WITHOUT_DRIVER, has_wsl_libcuda=True)
