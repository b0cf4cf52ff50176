"""A file of data that is given to cmdstanr or cmdstanpy."""

import hashlib
from pathlib import Path

from . import r_dump
from .text import decode


def plain_data(file: str, folder: str) -> str:
    """That file if CmdStan reads it as it is, or else a copy in `folder` that it does read."""
    path = Path(file)
    if not path.is_file():
        return file
    saved = path.read_bytes()
    text = decode(saved)
    is_dump = r_dump.is_dump(text)
    try:
        plain = (r_dump.for_cmdstan(text) if is_dump else text).encode()
    except ValueError as error:
        raise ValueError(f"In {file}, {error}.") from error
    if plain == saved and is_dump != (path.suffix == ".json"):
        return file
    name = f"data-{hashlib.sha256(plain).hexdigest()[:16]}.{'R' if is_dump else 'json'}"
    Path(folder, name).write_bytes(plain)
    return str(Path(folder, name))
