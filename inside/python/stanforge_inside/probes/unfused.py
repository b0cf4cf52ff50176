"""Why a program that was built with the row compiler ran Stan's own code."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager

from ..launches import logged_launches

_NOTICE = "stanforge: the row compiler"


def notices(printed: str) -> tuple[str, ...]:
    lines = (line for line in printed.splitlines() if line.startswith(_NOTICE))
    return tuple(dict.fromkeys(line.removeprefix("stanforge: ") for line in lines))


def switches(rows: int = 0) -> tuple[str, ...]:
    """The caller's variables that keep that many rows on the CPU."""
    fuse, limit = (os.environ.get(f"STANFORGE_{name}", "") for name in ("FUSE", "HOST_LIMIT"))
    is_set = {
        "STANFORGE_FUSE=0": fuse == "0",
        f"STANFORGE_HOST_LIMIT={limit}": limit.isdecimal() and 0 < rows <= int(limit),
    }
    return tuple(setting for setting, holds in is_set.items() if holds)


def wanted_launches() -> AbstractContextManager[Callable[[], list[str]]]:
    """The probes' models are small, and their counted work could keep them on the CPU."""
    os.environ["STANFORGE_HOST_LIMIT"] = os.environ.get("STANFORGE_HOST_LIMIT") or "0"
    return logged_launches()
