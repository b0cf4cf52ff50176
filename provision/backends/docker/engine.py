"""Reaching the Docker engine, and through it the GPU."""

import os
import shutil
from typing import Any

import docker
from docker.errors import DockerException
from docker.types import DeviceRequest, Mount

from provision.errors import UnavailableError
from provision.host import WSL_DEVICE, WSL_DRIVER, Host

# Committing a layer of a gigabyte is silent for minutes on a slow disk.
_SECONDS = 3600
_PING_SECONDS = 10


def connect() -> docker.DockerClient:
    try:
        client = docker.from_env(timeout=_PING_SECONDS)
    except DockerException as error:
        raise unreachable(str(error)) from error
    client.api.timeout = _SECONDS
    return client


def unreachable(reason: str) -> UnavailableError:
    address = os.environ.get("DOCKER_HOST", "/var/run/docker.sock")
    instead = "or run `stanforge build --backend prefix`, which needs no engine."
    if "PermissionError" in reason:  # the SDK keeps only the text of the cause
        return UnavailableError(
            f"You have no permission to use the Docker engine at {address}.",
            f"Run `sudo usermod -aG docker $USER` and log in again, {instead}",
        )
    return UnavailableError(f"No Docker engine answers at {address}.", f"Start Docker, {instead}")


def gpu_options(host: Host, info: dict[str, Any]) -> dict[str, Any] | None:
    """What a container needs in order to see the host's GPU; None if it cannot."""
    has_toolkit = (
        "nvidia" in info.get("Runtimes", {})
        or info.get("OperatingSystem") == "Docker Desktop"
        or shutil.which("nvidia-container-runtime-hook")
    )
    if host.kind != "no-gpu" and has_toolkit:
        return {"device_requests": [DeviceRequest(count=-1, capabilities=[["gpu"]])]}
    if host.kind == "wsl2-nvidia":
        # libcuda is in lib/, and loads the rest of the driver from drivers/.
        return {
            "devices": [f"{WSL_DEVICE}:{WSL_DEVICE}:rwm"],
            "mounts": [Mount(WSL_DRIVER, WSL_DRIVER, type="bind", read_only=True)],
        }
    return None


def calling_user(info: dict[str, Any]) -> str:
    """The ids under which a container writes files that belong to the caller."""
    rootless = any("rootless" in option for option in info.get("SecurityOptions") or ())
    return "0:0" if rootless else f"{os.getuid()}:{os.getgid()}"
