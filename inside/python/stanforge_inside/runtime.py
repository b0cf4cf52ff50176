"""Where this runtime is, and its environment.json. Python loads this file at every start."""

import _json
import os
import sys

# The real path, so that a session keeps its runtime when a later build takes the name.
ROOT = os.path.realpath(sys.base_prefix)
COMPLETE = f"{ROOT}/share/stanforge/complete"
"""`stanforge clean` leaves a runtime whole while a lock on this file is held."""


class _JsonRules:
    """For json's own scanner. Importing json would double the time that Python takes to start."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int, parse_float, parse_constant = int, float, float


class Description:
    name: str
    driver: str
    cuda: bool
    stock: bool
    redirecting: list[str]
    """Variables that would send OpenCL to another driver."""

    def __init__(self) -> None:
        scan = _json.make_scanner(_JsonRules)  # type: ignore[arg-type]
        with open(f"{ROOT}/share/stanforge/recipe/environment.json", "rb") as file:
            vars(self).update(scan(file.read().decode(), 0)[0])
