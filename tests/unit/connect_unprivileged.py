"""Prints what a user is told about a socket, made here, that they may not open."""

import os
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from provision.backends.docker import engine
from provision.errors import UnavailableError

with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
    path = Path(folder, "engine.sock")
    os.environ["DOCKER_HOST"] = f"unix://{path}"
    with suppress(UnavailableError):
        engine.connect()  # imports what it needs while it still may
    listener.bind(str(path))
    path.chmod(0)
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        engine.connect()
    except UnavailableError as error:
        print(error)
    os.seteuid(user)
