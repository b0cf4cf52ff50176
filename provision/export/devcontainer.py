"""A devcontainer.json that builds the environment on the machine that opens it."""

import json
from pathlib import Path

from provision.export import seal
from provision.host import WSL_DEVICE, WSL_DRIVER
from provision.recipe.extras import as_options
from provision.recipe.locks import digest
from provision.recipe.render import Recipe

_BIN = "/opt/stanforge/env/bin"
# The first of a target's hosts decides. WSL2's pair works with any engine, toolkit or not.
_GPU_ARGUMENTS = {
    "linux-nvidia": ["--gpus=all"],
    "wsl2-nvidia": [
        f"--device={WSL_DEVICE}",
        f"--mount=type=bind,source={WSL_DRIVER},target={WSL_DRIVER},readonly",
    ],
}


def write(recipe: Recipe, folder: Path) -> None:
    options = ["--target", recipe.target.name]
    if not recipe.project:  # which lists its own
        options += as_options(recipe.extras.addon_names, recipe.extras.added)
    tag = f"stanforge/devcontainer-{digest(recipe.runtime.name)[:8]}:latest"
    extensions = ["ms-python.python"]
    settings: dict[str, object] = {"python.defaultInterpreterPath": f"{_BIN}/python"}
    if "r" in recipe.extras.addon_names:
        extensions.append("REditorSupport.r")
        settings |= dict.fromkeys(("r.rpath.linux", "r.rterm.linux"), f"{_BIN}/R")
        settings["positron.r.customBinaries"] = [f"{_BIN}/R"]
    hosts = recipe.target.hosts
    configuration = {
        "name": f"Stan on OpenCL ({recipe.target.name})",
        "initializeCommand": ["stanforge", "build", *options, "--tag", tag],
        "image": tag,
        "runArgs": _GPU_ARGUMENTS[hosts[0]] if hosts else [],
        "init": True,
        "remoteUser": "stan",
        "customizations": {
            "vscode": {"extensions": extensions, "settings": settings},
            "stanforge": {"seal": seal.BLANK},
        },
    }
    text = json.dumps(configuration, indent=2) + "\n"
    (folder / "devcontainer.json").write_bytes(seal.sealed(text.encode()))
