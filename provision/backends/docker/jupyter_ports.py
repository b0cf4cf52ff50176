"""Reaching Jupyter under Docker Desktop, whose "host" network is its virtual machine's."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from provision.host_files import text_of

_CHANNELS = ("shell_port", "iopub_port", "stdin_port", "control_port", "hb_port")
_SERVER = re.compile(r"(^|[ /])jupyter[ -](lab|notebook|server)( |$)")
_PORT = re.compile(r" --port[= ](\d+)")
_USUAL_PORT = 8888
# Within the container. On the host, the ports are open to that machine alone.
_EVERY_ADDRESS = "0.0.0.0"


def published(
    command: list[str], options: dict[str, Any], folder: Path
) -> tuple[list[str], dict[str, Any]]:
    """The same, but with the ports of a kernel or a server published. Files go in `folder`."""
    ports: list[int] = []
    mounts: list[dict[str, Any]] = []
    for mount in options["mounts"]:
        if mount["Target"] in command and (connection := _connection(Path(mount["Source"]))):
            ports += [connection[channel] for channel in _CHANNELS]
            copy = folder / f"connection-{len(mounts)}.json"
            copy.write_text(json.dumps(connection | {"ip": _EVERY_ADDRESS}))
            mount = {**mount, "Source": str(copy)}
        mounts.append(mount)
    if _SERVER.search(line := " ".join(command)) and not _is_in_a_script(command):
        named = _PORT.search(line)
        ports.append(int(named[1]) if named else _USUAL_PORT)
        if not any(word.startswith("--ip") for word in command):
            command = [*command, f"--ip={_EVERY_ADDRESS}"]
    if not ports:
        return command, options
    bindings = {f"{port}/tcp": ("127.0.0.1", port) for port in ports}
    return command, options | {"mounts": mounts, "network_mode": "bridge", "ports": bindings}


def _is_in_a_script(command: list[str]) -> bool:
    """As in `sh -c "jupyter lab"`, where a further word would not reach Jupyter."""
    return any(" " in word and _SERVER.search(word) for word in command)


def _connection(path: Path) -> dict[str, Any] | None:
    """What is in the file, if it is one with which Jupyter starts a kernel."""
    with suppress(ValueError, RecursionError):
        found = json.loads(text_of(path))
        if isinstance(found, dict) and all(isinstance(found.get(key), int) for key in _CHANNELS):
            return found
    return None
