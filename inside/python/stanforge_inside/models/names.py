"""Other names for the user's files, where a tool would read the real name as syntax."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from . import places

# The makefile looks for options anywhere in STANCFLAGS, so two hyphens are syntax too.
_SYNTAX = re.compile(r"[^\w./-]|(?<=-)-", re.ASCII)
_NOT_IN_AN_INCLUDE = re.compile(r'["\\\n\r]')


def plain(text: str) -> str:
    return _SYNTAX.sub("_", text)


def _link(target: Path) -> Path:
    """The name depends only on the target, because it lands in C++ that the cache compares."""
    folder = places.cache("models/links")
    if _SYNTAX.search(str(folder)):
        folder = places.cache("models/links", {"HOME": ""})  # the one in /tmp
    digest = hashlib.sha256(bytes(target)).hexdigest()[:16]
    link = folder / f"{digest}_{plain(target.name)[-40:]}"
    with suppress(FileExistsError):
        link.symlink_to(target)
    return link


def plain_folder(folder: str) -> str:
    """A name that passes through make, the shell and stanc's comma-separated list."""
    path = Path(folder).absolute()
    return str(_link(path) if _SYNTAX.search(str(path)) else path)


def includable(header: str) -> str:
    """A name for clang's -include, which pastes it into an #include line."""
    if not os.path.lexists(header):  # make/local may spell it as for a shell
        header = os.path.expanduser(header.strip().strip("'\""))  # noqa: PTH111
    if not _NOT_IN_AN_INCLUDE.search(header):
        return header
    path = Path(header).absolute()
    odd_name = _NOT_IN_AN_INCLUDE.search(path.name)
    return str(_link(path) if odd_name else _link(path.parent) / path.name)


def for_make(header: str) -> str:
    """The value of a variable, on make's command line, that names this C++ file."""
    name = includable(header)
    return name.replace("$", "$$") if os.path.lexists(name) else name
